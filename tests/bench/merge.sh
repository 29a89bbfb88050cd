# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# A merge of large traces, which is also the work of a flush on Windows, and how analysis grows.

# large_traces: prints the name of each, and makes NAME-1.etl and NAME-10.etl, which is ten times that.
large_traces() {
  local real
  start_service '[recorder]\nshed = false\nsample_rate = 5000\nring_size = 512MiB\n[rules]\ndefaults = false'
  mixed_load 30
  ctl flush -o "$work/recorded.etl" >/dev/null
  stop_service
  perfrec_populate enlarge "$work/recorded.etl" 1 "$work/linux-1.etl"
  perfrec_populate enlarge "$work/recorded.etl" 10 "$work/linux-10.etl"
  rm "$work"/recorded.*
  echo linux
  real=$(corpus_file files/win7-perfview.etl)
  [[ -n $real ]] || return 0
  perfrec_populate enlarge "$real" 2 "$work/windows-1.etl"
  perfrec_populate enlarge "$real" 20 "$work/windows-10.etl"
  echo windows
}

merge_against_copying() {
  local round ours baseline trace=$work/$1-10.etl merged=$work/merged.etl
  for round in 1 2 3 4 5; do
    ours=$(seconds_for perfctl --json merge "$trace" -o "$merged" 2>/dev/null)
    baseline=$(seconds_for copy_sync_and_hash "$merged")
    echo "{\"round\": $round, \"ours\": $ours, \"baseline\": $baseline}"
    rm "$work/copy" "$merged"
  done >"$work/merges"
  compare_with_copying "merge of $1" "$(($(stat -c %s "$trace") >> 20)) MiB" "$work/merges"
  echo "merge of $1: $(peak_heap_mib perfctl merge "$trace" -o "$merged") MiB of heap, and" \
    "$(($(peak_resident_kib perfctl merge "$trace" -o "$merged") >> 10)) MiB resident"
  echo "report --redact of $1:" \
    "$(($(XDG_CONFIG_HOME=$work peak_resident_kib perfctl report "$trace" --redact -o "$work/report.html") >> 10)) MiB resident"
  rm "$merged"
}

growth_of_analysis() {
  local what
  echo 'SELECT process, module, function, sum(weight_ms) FROM samples GROUP BY 1, 2, 3' >"$work/query.sql"
  for what in 'analyze FILE' 'analyze FILE samples --by process,module,function --csv' \
    'analyze FILE samples --tree' 'analyze FILE waits' "query FILE --sql-file $work/query.sql --csv"; do
    printf 'growth on %s: %s takes %.1f times as long on %.1f times the bytes\n' "$1" "${what%% --sql*}" "$(jq -n "
      $(median_seconds "perfctl ${what/FILE/$work/$1-10.etl}") / $(median_seconds "perfctl ${what/FILE/$work/$1-1.etl}")")" \
      "$(jq -n "$(stat -c %s "$work/$1-10.etl") / $(stat -c %s "$work/$1-1.etl")")"
  done
}

measure_merge() {
  local name
  large_traces >"$work/names"
  for name in $(<"$work/names"); do
    merge_against_copying "$name"
    growth_of_analysis "$name"
    rm "$work/$name"-1{,0}.etl
  done
}
