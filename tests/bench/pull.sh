# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# A pull of 1 GiB against the least that a checked copy could cost, and a spike among 20 pulls.

# plant_copy ID BYTES: the latest capture, repeated up to that size. Chunks are compressed one by
# one, so the repeats make it no easier.
plant_copy() {
  local source file
  source=$(find "$work/data/captures" -name '0000*.etl' | sort | tail -1)
  file=$work/data/captures/000$1-${source##*/0000??-}
  : >"$file"
  while (($(stat -c %s "$file") < $2)); do cat "$source" >>"$file"; done
  truncate -s "$2" "$file"
  # With a verdict, so that the service doesn't analyse it.
  jq --argjson size "$2" --arg hash "$(sha256sum <"$file" | cut -c1-64)" \
    --argjson id "$1" '.id = $id | .size_bytes = $size | .sha256 = $hash | .quality = {grade: "good", problems: []}
    | .verdict = {kind: "calm", sustained: false, summary: "", process: null, pid: null,
      module: null, function: null, share_pct: 0, evidence: []}' \
    "${source%.etl}.json" >"${file%.etl}.json"
}

# The client's peak memory goes to $work/peak.
pull_to_disk() {
  env time -f %M -o "$work/peak" perfctl --data-dir "$work/data" pull "$@" -o "$work/pulled.etl"
}

loopback_bytes() { cat /sys/class/net/lo/statistics/rx_bytes; }

# memory_after ID [FLAG]: both sides' peaks, with a service that has done nothing else.
memory_after() {
  local seconds wire
  start_service '[rules]\ndefaults = false'
  echo 5 >"/proc/$service/clear_refs"
  wire=$(loopback_bytes)
  seconds=$(seconds_for pull_to_disk "$@")
  printf 'pull%s of %d MiB: %.1f s, %d MiB on the wire; peaks of %d MiB in perfctl, %d MiB in perfrecd\n' \
    "${2:+ $2}" $(($(stat -c %s "$work/pulled.etl") >> 20)) "$seconds" \
    $((($(loopback_bytes) - wire) >> 20)) $(($(<"$work/peak") >> 10)) \
    "$(awk '/^VmHWM/ {print int($2 / 1024)}' "/proc/$service/status")"
  rm "$work/pulled.etl"
  stop_service
}

measure_pull() {
  local round pull baseline
  rm -rf "$work/data"
  start_service '[recorder]\nsample_rate = 8000\n[rules]\ndefaults = false'
  on_each_cpu switch 1500ms
  on_each_cpu flood 2500ms
  ctl flush >/dev/null
  stop_service
  plant_copy 101 $((64 << 20))
  plant_copy 102 $((1 << 30))

  start_service '[rules]\ndefaults = false'
  for round in 1 2 3 4 5; do
    pull=$(seconds_for pull_to_disk 102)
    rm "$work/pulled.etl"
    baseline=$(seconds_for copy_sync_and_hash "$work"/data/captures/000102-*.etl)
    rm "$work/copy"
    echo "{\"round\": $round, \"ours\": $pull, \"baseline\": $baseline}" >>"$work/pulls"
  done
  stop_service
  compare_with_copying pull '1 GiB' "$work/pulls"
  memory_after 101
  memory_after 102
  memory_after 101 --redact
  memory_after 102 --redact
  rm "$work"/data/captures/000102-*
}

spike_captures() { ctl list --rule spike | jq '.captures | length'; }

# It follows measure_pull, whose smaller capture it pulls.
measure_spike_among_pulls() {
  local client round pullers=() unasked
  start_service '[rules]\ndefaults = false\n[rule.spike]\nmetric = kernel_cpu\nabove = 70%\nfor = 2s\nafter = 0s\ncooldown = 0s'
  touch "$work/pulling"
  for client in {1..20}; do
    while [[ -e $work/pulling ]]; do ctl pull 101 -o "$work/$client.etl" >>"$work/pulled"; done &
    pullers+=($!)
  done
  sleep 5
  unasked=$(spike_captures)
  for round in 1 2 3 4 5; do
    # Above the pulls, as the kernel's own work would be. They still take a tenth or two of the CPU.
    timeout 3.5 taskset -c 0 nice -n -20 dd if=/dev/urandom of=/dev/null bs=1M status=none || true
    sleep 3
  done
  rm "$work/pulling"
  wait "${pullers[@]}"
  sleep 2
  echo "20 pulls at once ($(jq -s length "$work/pulled") in all): $(($(spike_captures) - unasked)) captures" \
    "of 5 spikes, and $unasked without one"
  stop_service
}
