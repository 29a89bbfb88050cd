#include <algorithm>

#include "common/base/error.h"
#include "common/base/pipeline.h"
#include "common/base/units.h"
#include "trace/analysis/load/loaders.h"
#include "trace/analysis/load/wmi_loader.h"
#include "trace/analysis/tables.h"
#include "trace/archive/trace_file.h"
#include "trace/etl/possible_time.h"
#include "trace/etl/reader.h"

namespace perfrec {
namespace {

// Hands records to the tables that load their own events.
class TableRouter {
 public:
  TableRouter(Trace& trace, TraceParts parts) : trace_(trace) {
    for (const TableType& type : TableTypes()) {
      TableLoader* loader = nullptr;
      if (type.source.make_loader != nullptr && (parts & type.parts) == type.parts) {
        loader = (trace.table_loaders[type.name] = type.source.make_loader()).get();
      }
      for (const HookRange& hooks : type.source.hooks) {
        routes_.push_back({hooks, loader, type.source.time != nullptr});
      }
    }
  }

  // Says whether the record is an event of such a table, even of one that is not being loaded.
  bool Add(const etl::Record& record) {
    bool is_routed = false;
    for (const auto& [hooks, loader, has_events] : routes_) {
      if (record.hook < hooks.first || record.hook > hooks.last) continue;
      if (loader != nullptr) loader->Add(record, trace_);
      is_routed = is_routed || has_events;
    }
    return is_routed;
  }

  void Finish() {
    for (const auto& [name, loader] : trace_.table_loaders) loader->Finish(trace_);
  }

 private:
  struct Route {
    HookRange hooks;
    TableLoader* loader;
    bool has_events;  // The records of a plain list may come from a rundown, long after the events.
  };

  Trace& trace_;
  std::vector<Route> routes_;
};

void WarnOfSourceDamage(Trace& trace) {
  const auto warn = [&](std::string_view flaw) {
    trace.warnings.push_back(fmt::format(
        "the trace was made from one that is {}; the results cover the part that was whole", flaw));
  };
  if (trace.source_damage.cut_off) warn("cut off");
  if (trace.source_damage.corrupt) warn("damaged");
}

// Has all CPUs decode batches of buffers, and adds those to a trace in file order. Where a batch
// ends depends on the file alone, so the result doesn't depend on the threads.
class TraceLoader {
 public:
  // `lasting` is the part of the trace's bytes that stays in place until the end.
  TraceLoader(Bytes front, std::uint64_t size, Bytes lasting, const LoadOptions& options)
      : options_(options),
        threads_(options.threads != 0 ? options.threads : ThreadsFor(size)),
        reader_(front, size),
        trace_{.header = reader_.header()},
        cpu_(lasting, trace_, options.parts, identities_) {
    for (unsigned slot = 0; slot < 2 * threads_; ++slot) {
      slots_.push_back({reader_, DecodedBatch(lasting, options.parts)});
    }
  }

  void Add(Bytes buffers) {
    constexpr std::size_t kBatchBytes = 512 * kKiB;
    reader_.Revisit(buffers, 0);
    const auto take = [&](std::size_t slot) {
      return reader_.HandOn(kBatchBytes, slots_[slot].reader, DecodedBatch::kTimeBefore);
    };
    const auto decode = [&](std::size_t slot) { slots_[slot].batch.Decode(slots_[slot].reader); };
    const auto use = [&](std::size_t slot) {
      Add(slots_[slot].batch);
      while (slots_[slot].batch.has_more) {
        decode(slot);
        Add(slots_[slot].batch);
      }
      reader_.TakeBack(slots_[slot].reader);
      bytes_done_ += slots_[slot].reader.handed().size();
      if (options_.progress) options_.progress(bytes_done_);
    };
    Pipeline{take, decode, use}.Run(slots_.size(), threads_);
  }

  Trace Finish() {
    slots_.clear();
    trace_.warnings = reader_.Warnings();
    WarnOfSourceDamage(trace_);
    if (trace_.metadata.has_left_some_out()) {
      trace_.warnings.emplace_back(
          "the trace has far more schemas than any real one, so some events stay undecoded");
    }
    counter_.Finish();
    spans_.Finish(trace_);
    cpu_.NoteThreads();
    identities_.Finish();
    cpu_.Finish();
    io_.Finish();
    EstimateThinnedFlags(trace_);
    wmi_.Finish();
    router_.Finish();
    return std::move(trace_);
  }

 private:
  struct Slot {
    etl::Reader reader;
    DecodedBatch batch;
  };

  void Add(DecodedBatch& batch) {
    GiveTimeBefore(batch.events);
    GiveTimeBefore(batch.others);
    if (batch.last_time != DecodedBatch::kTimeBefore) last_time_ = batch.last_time;
    trace_.records += batch.records;
    if (!batch.extent.empty()) {
      trace_.extent.Include(batch.extent.begin);
      trace_.extent.Include(batch.extent.end - 1);
    }
    spans_.Add(batch.spans);
    counter_.Add(batch);
    cpu_.Add(batch);
    for (const etl::Record& record : batch.others) {
      if (etl::IsPossibleTime(record.time)) AddRare(record);
    }
  }

  template <typename Event>
  void GiveTimeBefore(std::vector<Event>& events) const {
    for (Event& event : events) {
      if (event.time != DecodedBatch::kTimeBefore) return;
      event.time = last_time_;
    }
  }

  void AddRare(const etl::Record& record) {
    if (PartOf(record.hook) == 0 && router_.Add(record)) spans_.Add(record, 0);
    if (cpu_.Add(record) || io_.Add(record) || identities_.Add(record) || wmi_.Add(record)) return;
    if (!trace_.metadata.Add(record)) AddDescription(record, trace_);
  }

  const LoadOptions& options_;
  const unsigned threads_;
  etl::Reader reader_;
  Trace trace_;
  EventCounter counter_{trace_};
  IdentityLoader identities_{trace_};
  CpuLoader cpu_;
  IoLoader io_{trace_, options_.parts};
  WmiLoader wmi_{trace_};
  TableRouter router_{trace_, options_.parts};
  SpanFinder spans_;
  std::deque<Slot> slots_;
  etl::Ticks last_time_ = 0;
  std::uint64_t bytes_done_ = 0;
};

}  // namespace

Trace LoadTrace(Bytes file, const LoadOptions& options) {
  TraceLoader loader(file, file.size(), file, options);
  loader.Add(file);
  return loader.Finish();
}

Trace LoadTrace(const std::function<void(const std::function<void(Bytes)>& sink)>& write,
                std::uint64_t size, const LoadOptions& options) {
  constexpr std::size_t kWindowBytes = 16 * kMiB;
  std::optional<TraceLoader> loader;
  std::vector<std::byte> window;
  const auto load_window = [&] {
    if (!loader) loader.emplace(window, size, Bytes(), options);
    loader->Add(window);
    window.clear();
  };
  write([&](Bytes buffers) {
    if (!window.empty() && window.size() + buffers.size() > kWindowBytes) load_window();
    window.insert(window.end(), buffers.begin(), buffers.end());
  });
  load_window();
  return loader->Finish();
}

Trace LoadTrace(const Path& path, const LoadOptions& options) {
  const etl::TraceFile file(path);
  Trace trace = InContext(ToUtf8(path), [&] { return LoadTrace(file.bytes(), options); });
  trace.warnings.insert(trace.warnings.end(), file.warnings().begin(), file.warnings().end());
  return trace;
}

}  // namespace perfrec
