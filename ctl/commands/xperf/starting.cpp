#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/base/text.h"
#include "common/base/units.h"
#include "common/model/sample_rate.h"
#include "ctl/commands/xperf/events.h"
#include "ctl/commands/xperf/verbs.h"

namespace perfrec::xperf {
namespace {

// What all the sessions of a line record together.
struct Recording {
  KernelEvents events;
  std::map<std::string, std::vector<std::string>> providers;  // Their sections, by folded name.
  std::uint64_t ring_bytes = 0;
  std::uint64_t provider_ring_bytes = 0;
  std::optional<std::string> file;
};

bool IsSafeInHeading(std::string_view name) {
  return !name.empty() && name.size() <= 200 &&
         Lowercase(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.*{} ") ==
             std::string::npos;
}

// The form is NAME:KEYWORDS:LEVEL:'stack', in which all but the name may be empty or left out.
void AddProvider(std::string_view text, Recording& recording, Answer& answer) {
  const auto next_field = [&] {
    const std::string_view field = text.substr(0, text.find(':'));
    text.remove_prefix(std::min(field.size() + 1, text.size()));
    return std::string(Trim(field));
  };
  const std::string name = next_field();
  if (!IsSafeInHeading(name)) return answer.Lacks("the provider " + name);
  std::vector<std::string> section = {fmt::format("[provider.{}]", name)};
  if (const std::string keywords = next_field(); NumberIn(keywords)) {
    section.push_back(fmt::format("keywords = {:#x}", *NumberIn(keywords)));
  } else if (!keywords.empty()) {
    answer.Lacks(fmt::format("the keywords {} of {}; give them as a mask", keywords, name));
  }
  if (const std::string level = next_field(); NumberIn(level).value_or(256) <= 255) {
    // To ETW, the level 0 means every level.
    section.push_back(fmt::format("level = {}", *NumberIn(level) == 0 ? 255 : *NumberIn(level)));
  } else if (!level.empty()) {
    answer.Lacks(fmt::format("the level {} of {}", level, name));
  }
  std::string extras = Lowercase(text);
  std::erase(extras, '\'');
  for (const std::string& extra : Split(extras, ',')) {
    if (extra == "stack") {
      section.emplace_back("stacks = true");
    } else {
      answer.Lacks(fmt::format("the option {} of {}", extra, name));
    }
  }
  if (!recording.providers.try_emplace(Lowercase(name), std::move(section)).second) {
    answer.Note(fmt::format("{} can have one section only, which has its first settings.", name));
  }
}

// A file's limit says how much the user means to keep. The buffers say it only if they are the
// ring, since otherwise they just hold the events on their way to the file.
std::uint64_t TakeSessionBytes(Options session) {
  if (Find(session, "buffering") == nullptr) {
    return TakeNumber(session, "maxfile").value_or(0) * kMiB;
  }
  const std::uint64_t least = TakeNumber(session, "minbuffers").value_or(0);
  const std::uint64_t most = TakeNumber(session, "maxbuffers").value_or(0);
  if (least == 0 && most == 0) return 0;
  const std::uint64_t each_kib = std::min(TakeNumber(session, "buffersize").value_or(64), 1U << 20);
  return std::max(least, most) * each_kib * kKiB;
}

void AddSession(Options session, Recording& recording, Answer& answer) {
  const std::string name = TakeValue(session, "start update").value_or("");
  const bool is_kernel = name.empty() || Lowercase(name).ends_with(" logger");
  if (!is_kernel && Find(session, "on heap critsec") == nullptr && session[0].name == "start") {
    return recording.events.AddProfile(name, answer);
  }
  bool has_providers = false;
  while (Option* const on = Find(session, "on")) {
    for (const std::string& each : Split(Join(on->Take(), "+"), '+')) {
      const bool is_like_provider = each.find_first_of("-:.*") != std::string::npos;
      if (KernelEvents::IsFlag(each) || (is_kernel && !is_like_provider)) {
        recording.events.AddFlags(each, answer);
      } else {
        AddProvider(each, recording, answer);
        has_providers = true;
      }
    }
  }
  if (Find(session, "heap critsec") != nullptr) return;
  recording.events.TakeStackWalks(session, answer);
  (has_providers && !is_kernel ? recording.provider_ring_bytes : recording.ring_bytes) +=
      TakeSessionBytes(session);
  if (!recording.file) recording.file = TakeValue(session, "f");
}

std::vector<std::string> ConfigFor(const Recording& recording, Options options, Answer& answer) {
  std::vector<std::string> lines = recording.events.AsSettings();
  if (!lines.empty()) {
    answer.Note(
        "These settings include the default events. They replace the config's present flags or "
        "stackwalk, so add any others that it has.");
  }
  const auto add_ring = [&](std::string_view key, std::uint64_t bytes) {
    if (bytes == 0) return;
    if (bytes <= kGiB) {
      lines.push_back(fmt::format("{} = {}", key, SpellSize(std::max(bytes, kMiB))));
    } else {
      answer.Note(
          fmt::format("{} is left out, since {} is a lot of memory.", key, SpellSize(bytes)));
    }
    answer.Note("A ring's size is memory that stays in use, and not space on a disk.");
  };
  add_ring("ring_size", recording.ring_bytes);
  add_ring("provider_ring_size", recording.provider_ring_bytes);
  if (const auto interval = TakeNumber(options, "setprofint")) {  // Its unit is 100 ns.
    const std::uint32_t asked = 10'000'000U / std::max(*interval, 1U);
    const std::uint32_t rate = std::clamp(asked, 1U, kHighestSampleRate);
    lines.push_back(fmt::format("sample_rate = {}", rate));
    if (rate != asked) {
      answer.Note(fmt::format("sample_rate goes from 1 to {}, so it can't be {}.",
                              kHighestSampleRate, asked));
    }
  }
  if (!lines.empty()) lines.insert(lines.begin(), "[recorder]");
  for (const auto& [name, section] : recording.providers) {
    lines.insert(lines.end(), section.begin(), section.end());
  }
  return lines;
}

}  // namespace

void AnswerStart(Options options, Answer& answer) {
  Recording recording;
  for (const Options session : CutBefore(options, "start update")) {
    AddSession(session, recording, answer);
  }
  const std::string output = recording.file ? " -o " + answer.FileWord(*recording.file) : "";
  const std::vector<std::string> config = ConfigFor(recording, options, answer);
  if (config.empty()) return;
  if (recording.events.has_flags() && recording.providers.empty()) {
    answer.Say("To record these events for a while, beside those of the config:");
    answer.RunOnService("record --for 30s" + recording.events.AsFlags() + output);
  }
  answer.Say("To record this way all the time, put these settings in the service's perfrec.ini:");
  for (const std::string& line : config) answer.Show(line);
  answer.Say("Apply them, and save the ring whenever you like:");
  answer.RunOnService("reload");
  answer.RunOnEachService("flush" + output);
}

}  // namespace perfrec::xperf
