#include "service/app/config/setting_keys.h"

#include <charconv>

#include "common/base/error.h"
#include "common/base/ini_value.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "common/model/hidden_url.h"
#include "common/model/sample_rate.h"
#include "service/app/config/key_kinds.h"

namespace perfrec {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;

constexpr auto kLogLevels = std::to_array<std::string_view>({"debug", "info", "warning", "error"});
constexpr auto kProviderLevels =
    std::to_array<std::string_view>({"critical", "error", "warning", "information", "verbose"});

std::optional<std::uint64_t> ParseRingSize(std::string_view text) {
  if (EqualsIgnoringCase(text, "auto")) return std::nullopt;
  return InContext("if not auto",
                   [&] { return InRange(ParseSize(text), kMiB, 64 * kGiB, ShowSize); });
}

// Other durations ignore letter case, but here "6M" read as minutes would remove every capture.
Duration ParseMaxAge(std::string_view text) {
  const Duration age = ParseDuration(text);
  if (text.ends_with('M')) {
    FailUsage("\"{}\" could mean months or minutes; write days, such as 180d, or min", text);
  }
  return InRange<Duration>(age, 1s, days(36'500), ShowDuration);
}

std::vector<Key> RecorderKeys(RingSettings& ring) {
  return {
      MakeKey("flags", ring.flags, ParseKernelFlags,
              [](KernelFlags flags) { return ShowText(SpellKernelFlags(flags)); }),
      MakeKey("stackwalk", ring.stack_walks, ParseStackWalks,
              [](const StackWalks& walks) { return ShowText(SpellStackWalks(walks)); }),
      MakeKey("ring_size", ring.ring_size, ParseRingSize,
              [](std::optional<std::uint64_t> size) {
                return size ? ShowSize(*size) : ShowText("auto");
              }),
      CountKey("sample_rate", ring.sample_rate, kHighestSampleRate),
      BoolKey("command_lines", ring.command_lines),
      MakeKey(
          "provider_ring_size", ring.provider_ring_size,
          [](auto text) { return InRange(ParseSize(text), kMiB, 4 * kGiB, ShowSize); }, ShowSize),
      BoolKey("wmi_activity", ring.wmi_activity),
      BoolKey("detail", ring.detail),
      BoolKey("shed", ring.shed),
      DurationKey("min_history", ring.min_history, 0s, 1h),
      MakeKey(
          "max_overhead", ring.max_overhead,
          [](auto text) { return InRange(ParsePercent(text), 0.1, 100.0, ShowPercent); },
          ShowPercent)};
}

// Reads a decimal number, or a hexadecimal one after 0x.
std::optional<std::uint64_t> ParseNumber(std::string_view text) {
  const bool is_hex = EqualsIgnoringCase(text.substr(0, 2), "0x");
  if (is_hex) text.remove_prefix(2);
  std::uint64_t number = 0;
  const auto result =
      std::from_chars(text.data(), text.data() + text.size(), number, is_hex ? 16 : 10);
  const bool is_whole = result.ptr == text.data() + text.size();
  return result.ec == std::errc() && is_whole ? std::optional(number) : std::nullopt;
}

std::uint64_t ParseProviderLevel(std::string_view text) {
  if (const auto number = ParseNumber(text)) {
    return InRange<std::uint64_t>(*number, 1, 255, ShowCount);
  }
  if (EqualsIgnoringCase(text, "info")) text = "information";
  return InContext("if not a number", [&] { return ParseChoice(text, kProviderLevels) + 1; });
}

// A mask of 0 means every keyword to manifest providers and none to classic ones, so it becomes all
// bits.
std::uint64_t ParseKeywords(std::string_view text) {
  const auto mask = EqualsIgnoringCase(text, "all") ? 0 : ParseNumber(text);
  if (!mask) FailUsage("expected all, or a mask of up to 64 bits such as 0x10; not \"{}\"", text);
  return *mask == 0 ? ProviderSettings().keywords : *mask;
}

Key HoldersKey(std::string_view name, Holders& field) {
  Key key = MakeKey(
      name, field, [](auto text) { return Holders(text); },
      [](const Holders& holders) {
        const std::string gap = holders.comment().empty() ? "" : " ";
        return ShownValue{holders.text() + gap + holders.comment(), holders.text()};
      });
  key.is_list = true;
  return key;
}

std::vector<Key> AccessKeys(AccessSettings& access) {
  return {MakeKey("organisation_ca", access.organisation_ca, ReadOrganisationCa,
                  [](const OrganisationCa& authority) { return ShowText(authority.file); }),
          HoldersKey("admins", access.admins),
          HoldersKey("operators", access.operators),
          HoldersKey("readers", access.readers),
          HoldersKey("redacted_only", access.redacted_only),
          HoldersKey("revoked", access.revoked),
          CountKey("max_streams", access.max_streams, 256),
          CountKey("flushes_per_minute", access.flushes_per_minute, 10'000),
          SizeKey("audit_size", access.audit_size, 64 * kKiB)};
}

std::vector<Key> UploadKeys(UploadSettings& upload) {
  return {MakeKey("url", upload.url, ParseBucketUrl, ShowText),
          MakeKey("region", upload.region, ParseRegion, ShowText),
          MakeKey("credentials_file", upload.credentials_file, ParseFullPath, ShowText),
          BoolKey("redact", upload.redact),
          BoolKey("include_earlier", upload.include_earlier),
          MakeKey("proxy", upload.proxy, ParseProxy, ShowText),
          MakeKey("ca_file", upload.ca_file, ParseFullPath, ShowText),
          BoolKey("allow_http", upload.allow_http)};
}

std::optional<Severity> ParseMinSeverity(std::string_view text) {
  if (text.empty() || EqualsIgnoringCase(text, "all")) return std::nullopt;
  return InContext("if not all",
                   [&] { return static_cast<Severity>(ParseChoice(text, NamesOf(Severity{}))); });
}

std::vector<Key> NotifyKeys(NotifySettings& notify) {
  Key url = MakeKey("url", notify.url, ParseWebhookUrl, [](const std::string& secret) {
    const std::string shown(secret.empty() ? "" : kHiddenUrl);
    return ShownValue{shown, shown, secret};
  });
  url.is_list = true;
  return {url,
          MakeKey("url_file", notify.url_file, ParseFullPath, ShowText),
          EnumKey("format", notify.format),
          MakeKey("min_severity", notify.min_severity, ParseMinSeverity,
                  [](std::optional<Severity> least) {
                    return ShowText(std::string(least ? NameOf(*least) : "all"));
                  }),
          BoolKey("redact", notify.redact),
          MakeKey("proxy", notify.proxy, ParseWebhookProxy, ShowText),
          MakeKey("ca_file", notify.ca_file, ParseFullPath, ShowText)};
}

// A symbol path is full of semicolons, so only one that follows a space starts a comment.
Key SymbolPathKey(std::string& field) {
  const auto parse = [](std::string_view typed) {
    const std::optional<Enclosed> quoted = SplitQuoted(typed, kCommentMarks);
    const bool is_all_quoted =
        quoted &&
        (quoted->rest.empty() || StartsClearComment(typed, typed.size() - quoted->rest.size()));
    return ParseServiceSymbolPath(is_all_quoted ? quoted->content : WithoutClearComment(typed));
  };
  Key key = MakeKey("path", field, parse, [](const std::string& path) {
    const std::string shown = PathWithoutLogins(path);
    return ShownValue{SpellIniValue(shown), shown, path};
  });
  key.is_list = true;
  return key;
}

}  // namespace

std::vector<KeySection> KeysOf(Settings& settings) {
  RetentionPolicy& storage = settings.storage;
  return {
      {"recorder", RecorderKeys(settings.recorder)},
      {"storage",
       {SizeKey("max_size", storage.max_size, 1),
        CountKey("max_captures", storage.max_captures, 1'000'000),
        MakeKey("max_age", storage.max_age, ParseMaxAge, ShowDuration),
        SizeKey("min_free", storage.min_free, 0)}},
      {"server",
       {MakeKey("listen", settings.listen, ParseListenAddress,
                [](const ListenAddress& address) { return ShowText(ToString(address)); })}},
      {"access", AccessKeys(settings.access)},
      {"metrics",
       {MakeKey("textfile", settings.metrics.textfile, ParseMetricsFile, ShowText),
        DurationKey("interval", settings.metrics.interval, 1s, 1h)}},
      {"upload", UploadKeys(settings.upload)},
      {"notify", NotifyKeys(settings.notify)},
      {"symbols",
       {SymbolPathKey(settings.diagnosis.symbol_path),
        SizeKey("cache_size", settings.diagnosis.symbol_cache_size, kMiB)}},
      {"diagnosis", {MakeKey("knowledge", settings.diagnosis.knowledge, ParseFullPath, ShowText)}},
      {"log",
       {MakeKey(
            "level", settings.log.level,
            [](auto text) { return kLogLevels[ParseChoice(text, kLogLevels)]; }, ShowText),
        SizeKey("max_size", settings.log.max_size, 4 * kKiB),
        CountKey("max_files", settings.log.max_files, 100)}},
      {"rules",
       {BoolKey("defaults", settings.default_rules),
        CountKey("shared_per_day", settings.shared_per_day, 100'000)}}};
}

std::vector<Key> KeysOf(ProviderSettings& provider) {
  return {MakeKey("level", provider.level, ParseProviderLevel, ShowCount),
          MakeKey("keywords", provider.keywords, ParseKeywords,
                  [](std::uint64_t mask) { return ShowText(fmt::format("{:#x}", mask)); }),
          BoolKey("stacks", provider.stacks)};
}

}  // namespace perfrec
