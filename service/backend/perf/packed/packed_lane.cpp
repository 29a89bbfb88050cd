#include "service/backend/perf/packed/packed_lane.h"

#include <algorithm>
#include <atomic>

#include "service/backend/perf/packed/packed_programs.h"

namespace perfrec {
namespace {

constexpr std::size_t kBlocksInAWrite = 64;

constexpr std::uint64_t BlocksBegun(std::uint64_t bytes) {
  return (bytes + kPackedBlockBytes - 1) / kPackedBlockBytes;
}

class PackedLane final : public OpenLane {
 public:
  explicit PackedLane(LaneSetup wanted)
      : OpenLane(std::move(wanted)),
        blocks_(static_cast<std::uint32_t>(setup().size / kPackedBlockBytes)),
        programs_(setup().packed, std::ranges::max(setup().cpus) + 1,
                  blocks_ * static_cast<std::uint32_t>(rings())),
        inherited_(rings()) {
    for (std::size_t ring = 0; ring < rings(); ++ring) GoOnFrom(ring, 0);
  }

  std::uint64_t BytesEverWritten(std::size_t ring) const override {
    return Written(ring) - inherited_[ring].written;
  }

  std::uint64_t BytesHeld() const override {
    std::uint64_t held = 0;
    for (std::size_t ring = 0; ring < rings(); ++ring)
      held += std::min(setup().size, Written(ring));
    return held;
  }

 private:
  struct Inherited {
    std::uint64_t written = 0;
    bool wrapped = false;
  };

  std::uint64_t Written(std::size_t ring) const {
    // The fence puts this after the reading of the blocks that it vouches for.
    std::atomic_thread_fence(std::memory_order_acquire);
    return std::atomic_ref(programs_.Cpu(setup().cpus[ring]).written).load();
  }

  // Blocks are numbered from the first that the ring ever had.
  std::uint32_t IndexOfBlock(std::size_t ring, std::uint64_t number) const {
    return static_cast<std::uint32_t>(ring * blocks_ + number % blocks_);
  }

  void ReadBlock(std::size_t ring, std::uint64_t number, std::uint64_t written,
                 PackedBlock& block) const {
    programs_.ReadBlock(IndexOfBlock(ring, number), block);
    const std::uint64_t filled = written - number * kPackedBlockBytes;
    if (filled < block.size()) std::ranges::fill(std::span(block).subspan(filled), std::byte{});
  }

  // Call this only while the lane is stopped. It also forgets the handlers that had been entered.
  void GoOnFrom(std::size_t ring, std::uint64_t written) {
    // The longest handlers stay, as a probe may be taking them.
    PackedCpu& cpu = programs_.Cpu(setup().cpus[ring]);
    cpu.written = written;
    cpu.first_block = IndexOfBlock(ring, 0);
    cpu.blocks = blocks_;
    cpu.slots_in_use = 0;
    std::ranges::fill(cpu.handler_began, 0);
  }

  void Attach() {
    programs_.Attach();
    offer_.emplace(programs_.longest_handlers());
  }

  void Run(bool running) override {
    if (running) {
      for (std::size_t ring = 0; ring < rings(); ++ring) GoOnFrom(ring, Written(ring));
      return Attach();
    }
    for (const int cpu : setup().cpus) programs_.NameRunningTask(cpu);
    offer_.reset();
    programs_.Detach();
  }

  void TakeOver(OpenLane& old) override {
    auto& earlier = static_cast<PackedLane&>(old);
    const bool was_running = old.running();
    earlier.SetRunning(false);
    for (std::size_t ring = 0; ring < rings(); ++ring) {
      const std::optional<std::size_t> same = earlier.RingOf(setup().cpus[ring]);
      if (!same) continue;
      const std::uint64_t written = earlier.Written(*same);
      const std::uint64_t end = BlocksBegun(written);
      const std::uint64_t kept = std::min<std::uint64_t>({end, blocks_, earlier.blocks_});
      PackedBlock block;
      for (std::uint64_t number = 0; number < kept; ++number) {
        earlier.ReadBlock(*same, end - kept + number, written, block);
        programs_.WriteBlock(IndexOfBlock(ring, number), block);
      }
      inherited_[ring] = {kept * kPackedBlockBytes,
                          kept < end || earlier.inherited_[*same].wrapped};
      GoOnFrom(ring, inherited_[ring].written);
    }
    if (was_running) Attach();
  }

  // Writes whole blocks, newest first. Blocks that are overwritten meanwhile are left out.
  PerfBuffer::Saved WriteRing(std::size_t ring, File& file, std::uint64_t offset) const override {
    programs_.NameRunningTask(setup().cpus[ring]);
    const std::uint64_t written = Written(ring);
    const std::uint64_t end = BlocksBegun(written);
    const std::uint64_t held = std::min<std::uint64_t>(end, blocks_);
    std::vector<PackedBlock> batch;
    for (std::uint64_t done = 0; done < held; done += batch.size()) {
      batch.resize(std::min<std::uint64_t>(kBlocksInAWrite, held - done));
      for (std::size_t i = 0; i < batch.size(); ++i) {
        ReadBlock(ring, end - 1 - done - i, written, batch[i]);
      }
      file.WriteAt(offset + done * kPackedBlockBytes, std::as_bytes(std::span(batch)));
    }
    // This allows for a record that is being written.
    const std::uint64_t taken = BlocksBegun(Written(ring) + kLongSwitchBytes) - end;
    const std::uint64_t intact = std::min(held, blocks_ - std::min<std::uint64_t>(blocks_, taken));
    return {intact * kPackedBlockBytes, intact < end || inherited_[ring].wrapped};
  }

  const std::uint32_t blocks_;  // The number of blocks in each ring.
  PackedPrograms programs_;
  std::optional<HandlersOffer> offer_;
  std::vector<Inherited> inherited_;
};

}  // namespace

std::unique_ptr<OpenLane> OpenPackedLane(LaneSetup setup) {
  return std::make_unique<PackedLane>(std::move(setup));
}

}  // namespace perfrec
