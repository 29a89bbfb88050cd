# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# What a large capture costs the machine's own work, and how long it takes on a saturated machine.

# A flush waits only a few seconds for the findings.
capture_and_findings() {
  cat <<SH
perfctl --data-dir $work/data flush >/dev/null
until perfctl --data-dir $work/data --json show latest | grep -q '"findings"'; do sleep 0.5; done
SH
}

# respond_during COMMANDS
respond_during() {
  sync
  sleep 1
  perfrec_load respond "$work/journal" -- sh -c "$1"
  rm "$work/journal"
}

# bystander_of NAME
bystander_of() {
  local cpu hogs=() size saturated
  rm -rf "$work/data"
  start_service '[recorder]\nshed = false\nsample_rate = 8000\nring_size = 512MiB\n[rules]\ndefaults = false'
  on_each_cpu switch 6s
  on_each_cpu flood 14s
  for _ in 1 2 3; do
    jq -cn --argjson calm "$(respond_during 'sleep 2')" --argjson busy "$(respond_during "$(capture_and_findings)")" '{$calm, $busy}'
    size=$(ctl show latest | jq '.size_bytes / 1048576 | round')
    ctl delete latest >/dev/null
  done >"$work/responses"
  for ((cpu = 0; cpu < 2 * $(nproc); cpu++)); do
    timeout 120 sh -c 'while :; do :; done' &
    hogs+=($!)
  done
  saturated=$(seconds_for sh -c "$(capture_and_findings)")
  kill "${hogs[@]}"
  wait "${hogs[@]}" || true
  jq -rs --arg name "$1" 'def median(f): map(f) | sort | .[1] * 10 | round / 10;
    def both(f): "\(median(.busy | f)) ms (\(median(.calm | f)) without a capture)";
    "\($name): a request takes \(both(.request.p99)) at the 99th percentile, and at worst \(both(.request.longest))",
    "\($name): a commit takes \(both(.commit.p99)) at the 99th percentile, and at worst \(both(.commit.longest))",
    "\($name): beside them, the capture and its findings take \(median(.busy.seconds)) s"' "$work/responses"
  printf '%s: with two busy threads for each CPU they take %.1f s\n' "$1" "$saturated"
  echo "$1: the capture has $size MiB, and the service's peak is" \
    "$(awk '/^VmHWM/ {print int($2 / 1024)}' "/proc/$service/status") MiB resident beside the ring"
  stop_service
}

measure_bystander() {
  bystander_of bystander
  [[ -z ${PERFREC_BASELINE:-} ]] || PATH=${PERFREC_BASELINE%/*}:$PATH bystander_of "bystander of the baseline"
}
