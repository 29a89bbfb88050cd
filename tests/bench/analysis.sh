# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# How fast the analysis is, against perf report on the same seconds.

median_seconds() {
  hyperfine --shell=none --warmup 1 --runs 5 --export-json "$work/times" "$1" >/dev/null 2>&1
  jq '.results[0].median' "$work/times"
}

peak_heap_mib() {
  LD_PRELOAD=libmemusage.so "$@" 2>&1 >/dev/null | sed -n 's/.*heap peak: \([0-9]*\).*/\1/p' | jq '. / 1048576 | ceil'
}

# corpus_file NAME: prints the path of a real Windows trace, or nothing if there is no corpus.
corpus_file() {
  local path=${PERFREC_CORPUS:-../shared/etl}/$1
  if [[ -e $path ]]; then
    echo "$path"
  elif [[ -n ${PERFREC_CORPUS:-} || -d ../shared ]]; then
    die "the trace corpus is expected, but $path is missing"
  else
    echo "Skipped $path, which is not there." >&2
  fi
}

# Kernel and user code, in many processes.
mixed_load() {
  timeout "$1" dd if=/dev/urandom of=/dev/null bs=64k 2>/dev/null &
  timeout "$1" sh -c 'while :; do find /usr/include -type f -exec cat {} + | gzip -1 >/dev/null; done' || true
  wait $! || true
}

# record_both NAME SECONDS: perf mounts tracefs, which the rest of the machine needn't see.
record_both() {
  start_service '[recorder]\nshed = false\nsample_rate = 5000\nring_size = 512MiB\n[rules]\ndefaults = false'
  unshare -m perf record -q -a -g -e cpu-clock -F 5000 -o "$work/$1.perf" sleep "$2" &
  local recorder=$!
  mixed_load "$2"
  wait $recorder
  ctl flush >/dev/null
  ctl pull latest -o "$work/$1.etl" >/dev/null
  stop_service
}

measure_analysis() {
  local our_samples their_samples what real
  record_both large 33
  # The rounds alternate, so that a slow minute of the machine slows both.
  for _ in 1 2 3; do
    echo "[$(median_seconds "perfctl analyze $work/large.etl samples --by process,module,function --csv"),
      $(median_seconds "perf report -i $work/large.perf --no-children -g none --stdio")]"
  done >"$work/rounds.json"
  our_samples=$(perfctl analyze "$work/large.etl" samples --json | jq '[.rows[].samples] | add')
  their_samples=$(perf script -i "$work/large.perf" -G -F tid | wc -l)
  jq -rs "map([$our_samples / .[0], $their_samples / .[1]]) | sort_by(.[0] / .[1]) | .[1] as [\$a, \$b] |
    \"analysis: \(\$a | round) samples a second, and perf report \(\$b | round): \(\$a / \$b * 10 | round / 10) times as many\"" \
    "$work/rounds.json"
  for what in '' 'samples --by stack --json' 'samples --tree' cpu waits events; do
    # shellcheck disable=SC2086 # The words are arguments.
    echo "analysis: ${what:-the findings}: $(peak_heap_mib perfctl analyze "$work/large.etl" $what) MiB of heap," \
      "for a file of $(($(stat -c %s "$work/large.etl") >> 20)) MiB"
  done
  printf 'analysis: starting perfctl takes %.1f ms\n' "$(median_seconds "perfctl --version" | jq '. * 1000')"

  real=$(corpus_file files/win8-perfview-x64.etl)
  [[ -z $real ]] || printf 'analysis: the findings of %s take %.0f ms, and %.0f on one CPU\n' "${real##*/}" \
    "$(median_seconds "perfctl analyze $real" | jq '. * 1000')" \
    "$(median_seconds "taskset -c 0 perfctl analyze $real" | jq '. * 1000')"
}
