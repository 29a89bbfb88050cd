#include "trace/symbols/http_fetch.h"

#include <array>
#include <exception>
#include <map>
#include <memory>

#include "common/base/background_work.h"
#include "common/base/error.h"
#include "common/base/http_handle.h"
#include "common/base/progress_bar.h"
#include "common/base/proxy.h"
#include "common/base/system.h"
#include "common/base/text.h"
#include "common/base/url.h"

namespace perfrec {
namespace {

constexpr int kMostRedirects = 10;

// Some servers answer only a client that says it wants symbols.
constexpr const char* kUserAgent = "Microsoft-Symbol-Server/10.0 perfctl/" PERFREC_VERSION;

struct Transfer {
  const HttpHandle& http;
  const std::string& label;
  File& file;
  std::uint64_t limit;
  std::uint64_t written = 0;
  std::optional<ProgressBar> progress;
  std::exception_ptr failure;  // An exception must not unwind through libcurl.

  void Write(Bytes bytes) {
    curl_off_t size = -1;
    curl_easy_getinfo(http.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &size);
    const std::uint64_t announced = std::max<curl_off_t>(size, 0);
    if (std::max<std::uint64_t>(announced, written + bytes.size()) > limit) {
      Fail("its answer is larger than {}", HumanSize(limit));
    }
    // An error's page is read too, since that keeps the connection.
    if (http.Status() == 200) file.WriteAt(written, bytes);
    written += bytes.size();
    if (http.Status() != 200 || announced == 0) return;
    curl_easy_getinfo(http.get(), CURLINFO_SIZE_DOWNLOAD_T, &size);
    if (!progress) progress.emplace(label, announced);
    progress->Show(std::min<std::uint64_t>(size, announced));
  }
};

std::size_t OnData(char* data, std::size_t /*unit*/, std::size_t size, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  try {
    transfer.Write(AsBytes({data, size}));
    return size;
  } catch (...) {
    transfer.failure = std::current_exception();
    return CURL_WRITEFUNC_ERROR;
  }
}

// Whether the next request would fare the same.
bool IsLasting(CURLcode result) {
  return result == CURLE_COULDNT_RESOLVE_PROXY || result == CURLE_COULDNT_RESOLVE_HOST ||
         result == CURLE_COULDNT_CONNECT || result == CURLE_OPERATION_TIMEDOUT ||
         result == CURLE_SSL_CONNECT_ERROR || result == CURLE_PEER_FAILED_VERIFICATION ||
         result == CURLE_URL_MALFORMAT;
}

// Returns the URL to ask next. A login is passed on only to the same server.
std::string Redirected(const std::string& from, std::string to) {
  const std::string scheme = UrlPart(to, CURLUPART_SCHEME);
  if (scheme != "https" && (scheme != "http" || UrlPart(from, CURLUPART_SCHEME) != "http")) {
    Fail("it redirects to an address that is not HTTPS");
  }
  const std::string user = UrlPart(from, CURLUPART_USER);
  const std::string password = UrlPart(from, CURLUPART_PASSWORD);
  if (!(user + password).empty() && OriginOf(from) == OriginOf(to) &&
      (UrlPart(to, CURLUPART_USER) + UrlPart(to, CURLUPART_PASSWORD)).empty()) {
    to = UrlPart(to, CURLUPART_URL).insert(scheme.size() + 3, user + ':' + password + '@');
  }
  return to;
}

std::string SymbolProxy(const std::string& url, ProxyScope scope) {
  const std::optional<std::string> named = EnvironmentVariable("_NT_SYMBOL_PROXY");
  if (!named || IsOnLoopback(url)) return DefaultProxy(url, scope);
  std::string proxy = ProxyFromLists(url, *named, "");
  // libcurl's own message would repeat a password.
  if (!proxy.empty() && UrlPart(proxy, CURLUPART_HOST).empty()) {
    Fail(ErrorKind::kUnreachable, "_NT_SYMBOL_PROXY must be like proxy.example.com:8080");
  }
  return proxy;
}

class HttpClient {
 public:
  explicit HttpClient(const FetchLimits& limits) : limits_(limits) {}

  // libcurl could follow redirects, but would take the first host's proxy to all the others.
  bool operator()(const std::string& url, const std::string& label, File& file) {
    if (!http_) Open();
    std::string place = url;
    for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
      Get(place, label, file);
      char* next = nullptr;
      curl_easy_getinfo(http_->get(), CURLINFO_REDIRECT_URL, &next);
      if (next == nullptr) return WasFound();
      place = Redirected(place, next);
    }
    Fail("it redirects more than {} times", kMostRedirects);
  }

 private:
  void Open() {
    http_ = std::make_shared<HttpHandle>(limits_.connect, limits_.silence);
    http_->Set(CURLOPT_USERAGENT, kUserAgent);
    http_->Set(CURLOPT_ACCEPT_ENCODING, "");
    http_->Set(CURLOPT_WRITEFUNCTION, OnData);
  }

  void SetProxy(const std::string& url) {
    const std::string origin = OriginOf(url);
    if (!proxies_.contains(origin)) proxies_.emplace(origin, SymbolProxy(url, limits_.proxy_scope));
    const std::string& proxy = proxies_.at(origin);
    http_->Set(CURLOPT_PROXY, proxy.c_str());
    // On Windows, an empty name and password stand for the user's own account. A service's
    // account is the machine's, which is offered to nobody.
    const bool as_user = limits_.proxy_scope == ProxyScope::kUser &&
                         (curl_version_info(CURLVERSION_NOW)->features & CURL_VERSION_SSPI) != 0 &&
                         !proxy.contains('@') && !proxy.starts_with("socks");
    http_->Set(CURLOPT_PROXYUSERPWD, as_user ? ":" : nullptr);
    http_->Set(CURLOPT_PROXYAUTH, as_user ? CURLAUTH_NEGOTIATE | CURLAUTH_NTLM : CURLAUTH_BASIC);
  }

  void Get(const std::string& url, const std::string& label, File& file) {
    Transfer transfer{*http_, label, file, limits_.largest_file};
    std::array<char, CURL_ERROR_SIZE> detail{};
    SetProxy(url);
    http_->Set(CURLOPT_URL, url.c_str());
    http_->Set(CURLOPT_WRITEDATA, &transfer);
    http_->Set(CURLOPT_ERRORBUFFER, detail.data());
    const BackgroundWork::Exemption exemption;  // curl looks up the host on a thread of its own.
    const CURLcode result = curl_easy_perform(http_->get());
    http_->Set(CURLOPT_ERRORBUFFER, static_cast<char*>(nullptr));

    if (transfer.failure) std::rethrow_exception(transfer.failure);
    if (http_->Status() == 407) {
      Fail(ErrorKind::kNotAllowed,
           "the proxy wants a valid login (HTTP 407); set _NT_SYMBOL_PROXY to "
           "USER:PASSWORD@HOST:PORT");
    }
    if (result != CURLE_OK) {
      Fail(IsLasting(result) ? ErrorKind::kUnreachable : ErrorKind::kFailed, "{}",
           detail[0] != '\0' ? detail.data() : curl_easy_strerror(result));
    }
  }

  bool WasFound() const {
    const long status = http_->Status();
    if (status == 401) {
      Fail(ErrorKind::kNotAllowed,
           "it wants a valid login (HTTP 401); give one as https://USER:TOKEN@HOST");
    }
    if (status != 200 && status != 404 && status != 410) Fail("it answered with HTTP {}", status);
    return status == 200;
  }

  FetchLimits limits_;
  std::shared_ptr<HttpHandle> http_;
  // They are cached by origin, since a proxy auto-config script is slow.
  std::map<std::string, std::string> proxies_;
};

}  // namespace

Fetch HttpFetch(const FetchLimits& limits) { return HttpClient(limits); }

}  // namespace perfrec
