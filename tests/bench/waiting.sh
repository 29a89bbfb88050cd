# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# What the service costs while it waits, with the default settings.

cpu_nanoseconds() { cat "/proc/$service"/task/*/schedstat | awk '{sum += $1} END {printf "%.0f", sum}'; }

# The ring is pinned kernel memory, and no part of this.
resident_mib() { awk '/^VmRSS/ {printf "%.1f", $2 / 1024}' "/proc/$service/status"; }

# waiting_cost LIMIT_IN_PERCENT. Among few processes, a minute holds a reading of the machine's state.
waiting_cost() {
  local seconds=60 before percent processes=(/proc/[0-9]*)
  start_service ''
  sleep 3
  before=$(cpu_nanoseconds)
  sleep $seconds
  percent=$(jq -n "($(cpu_nanoseconds) - $before) / $seconds / 1e7")
  printf 'waiting among %d processes: %.3f%% of one CPU, and %s MiB resident beside the ring\n' \
    ${#processes[@]} "$percent" "$(resident_mib)"
  ctl status | jq -e 'all(.rules[]; .state == "armed")' >/dev/null ||
    die "a rule was not waiting: $(ctl status | jq -c '[.rules[] | select(.state != "armed")]')"
  stop_service
  jq -en "$percent < $1" >/dev/null || missed+=("waiting takes over $1% of one CPU")
}

measure_waiting() {
  waiting_cost 0.3
  # The readers end when this script closes the pipe, however it exits.
  local pipe
  exec {pipe}> >(for _ in {1..2000}; do cat <&0 >/dev/null & done && touch "$work/started" && wait)
  until [[ -e $work/started ]]; do
    kill -0 $! || die "2,000 processes could not be started"
    sleep 0.2
  done
  waiting_cost 1
  exec {pipe}>&-
  rm "$work/started"
}
