# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# What the metrics cost that are measured only while a rule uses them.

# A rule that never trips.
idle_rule() {
  case $1 in
    none) ;;
    process_cpu) printf '[rule.it]\nmetric = %s\nabove = 99999%%' "$1" ;;
    hard_faults) printf '[rule.it]\nmetric = %s\nabove = 99999999' "$1" ;;
    *) printf '[rule.it]\nmetric = %s\nabove = 1h' "$1" ;;
  esac
}

measure_idle_metrics() {
  local metric seconds=8 before processes
  for metric in none process_cpu disk_latency hard_faults dpc_duration isr_duration; do
    start_service "$(idle_rule $metric)"
    sleep 1
    before=$(cpu_nanoseconds)
    sleep $seconds
    processes=(/proc/[0-9]*)
    printf 'a rule on %s: the service takes %.2f%% of one CPU (%d processes)\n' $metric \
      "$(jq -n "($(cpu_nanoseconds) - $before) / $seconds / 1e7")" ${#processes[@]}
    stop_service
  done
}

datagrams_sent() { awk '/^Udp: [0-9]/ {print $5}' /proc/net/snmp; }

use_only_rule_on() {
  printf '[recorder]\nshed = false\n[rules]\ndefaults = false\n%s\n' "$(idle_rule "$1")" >"$work/perfrec.ini"
  ctl reload
  sleep 0.2
}

require_every_call_timed() {
  ctl status | jq -e 'all(.warnings[]; test("may have missed") | not)' >/dev/null || die "calls went untimed"
}

# Each datagram of the flood takes a softirq.
measure_timing_every_call() {
  start_service ''
  costs_in_rounds 201 'none dpc_duration' use_only_rule_on require_every_call_timed flood
  stop_service
  jq -rs "$slowdown_functions"'jobs | "a rule on dpc_duration slows a flood of \(map(1e6 / .none) | ranked(0) | round)" +
    " softirqs a second by \(map(.dpc_duration / .none) | slowdown)"' "$work/costs"
}
