# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# A data folder that has seen a long life, against one with a tenth as much in it.

# The median of five runs.
milliseconds_for() {
  local start
  for _ in 1 2 3 4 5; do
    start=${EPOCHREALTIME/./}
    "$@" >/dev/null
    echo $(((${EPOCHREALTIME/./} - start) / 1000))
  done | sort -n | sed -n 3p
}

start_on_long_life() { start_service '[storage]\nmax_captures = 20000\n[rules]\ndefaults = false'; }

restart() {
  start_on_long_life
  stop_service
}

rebuild() {
  rm -f "$work"/data/catalogue.db*
  restart
}

# time_long_life CAPTURES HISTORY: prints a name and milliseconds on each line.
time_long_life() {
  rm -rf "$work/data"
  perfrec_populate captures "$work/data" "$1"
  perfrec_populate history "$work/data" "$2"
  echo "restart-without-catalogue $(milliseconds_for rebuild)"
  echo "restart $(milliseconds_for restart)"
  start_on_long_life
  echo "status $(milliseconds_for ctl status)"
  echo "list-50 $(milliseconds_for ctl list --limit 50)"
  echo "list-all $(milliseconds_for ctl list)"
  echo "list-tag $(milliseconds_for ctl list --tag case-7)"
  echo "search $(milliseconds_for ctl list --search 'backup job777x')"
  echo "history $(milliseconds_for ctl history)"
  echo "rules-test $(milliseconds_for ctl rules test /dev/null 2>/dev/null)"
  stop_service
}

measure_long_life() {
  time_long_life 1000 1008m >"$work/tenth"
  time_long_life 10000 7d >"$work/whole"
  paste "$work/tenth" "$work/whole" |
    awk '{printf "10,000 captures and a week: %s takes %d ms, %.1f times that of a tenth\n", $1, $4, $4 / $2}'
  echo "a week of noisy history takes $(du -sm "$work/data/history" | cut -f1) MiB"
  rm -rf "$work/data"
}
