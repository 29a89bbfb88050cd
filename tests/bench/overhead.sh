# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# What recording costs other programs, and how much of a storm a ring holds, against perf record.

# start_recorder off|perf|perfrec [MIB_PER_CPU [MORE_CONFIG]]
start_recorder() {
  local mib=${2:-64}
  case $1 in
    perfrec)
      start_service "[recorder]\nring_size = $((mib * $(nproc)))MiB\n${3:-}"
      ;;
    perf)
      rm -f "$work"/{ask,answer,perf.data}
      mkfifo "$work"/{ask,answer}
      # The context-switches event costs less than --switch-events, and takes half the room.
      unshare -m perf record --quiet --all-cpus --overwrite --mmap-pages "${mib}M" --count 1 \
        --no-buildid --no-bpf-event --control "fifo:$work/ask,$work/answer" --output "$work/perf.data" \
        -e cpu-clock/period=1000000,call-graph=fp/ -e context-switches -e major-faults \
        -e 'irq:softirq_entry,irq:softirq_exit,irq:irq_handler_entry,irq:irq_handler_exit' \
        -e 'block:block_rq_insert,block:block_rq_issue,block:block_rq_complete' &
      service=$!
      echo ping >"$work/ask"
      read -r <"$work/answer"
      ;;
  esac
  sleep 0.3
}

stop_recorder() {
  [[ $1 == perf ]] || { stop_service && return; }
  echo stop >"$work/ask"
  wait "$service"
  service=
}

microseconds_for() {
  local start=${EPOCHREALTIME/./}
  "$@" >/dev/null
  echo $((${EPOCHREALTIME/./} - start))
}

# The microseconds that one unit of a job takes.
cost_of() {
  local before
  case $1 in
    compute) microseconds_for taskset -c 0 awk 'BEGIN {for (i = 0; i < 2e6; i++) sum += i}' ;;
    compile) microseconds_for g++ -O2 -c -x c++ -o "$work/object" - <<<'#include <string>' ;;
    pipe) taskset -c 0 perf bench sched pipe --loop 30000 | awk '/usecs\/op/ {print $1}' ;;
    flood)
      before=$(datagrams_sent)
      perfrec_load flood 200ms
      jq -n "2e5 / ($(datagrams_sent) - $before)"
      ;;
    disk)
      microseconds_for dd if=/dev/zero of="$work/blocks" bs=4k count=1000 oflag=direct conv=notrunc status=none
      ;;
  esac
}

# For jq. A median of n values has a 95% chance to lie within 0.98 * sqrt(n) ranks of the true one.
slowdown_functions='def percent: (. - 1) * 1000 | round / 10;
  def ranked(by): sort | .[(length - 1) / 2 + by * (length | sqrt) | round];
  def slowdown: "\(ranked(0) | percent)% (\(ranked(-0.98) | percent) to \(ranked(0.98) | percent), with 95% confidence)";
  def jobs: group_by(.job)[] | group_by(.round) | map(add);'

# costs_in_rounds ROUNDS 'SETTING..' BEGIN END JOB..
# A machine's speed drifts by more than most jobs are slowed. So the runs are many and short, and
# each is compared only with those of its own round.
costs_in_rounds() {
  local round setting job settings
  read -ra settings <<<"$2"
  for ((round = 0; round < $1; round++)); do
    for setting in $(shuf -e "${settings[@]}"); do
      "$3" "$setting" >/dev/null
      for job in "${@:5}"; do
        echo "{\"job\": \"$job\", \"round\": $round, \"$setting\": $(cost_of "$job")}"
      done
      "$4" "$setting"
    done
  done >"$work/costs"
}

measure_slowdown() {
  costs_in_rounds 101 'off perf perfrec' start_recorder stop_recorder pipe flood
  jq -rs "$slowdown_functions"'def by(f): map(f / .off);
    jobs |
    "overhead: \(.[0].job) is slowed by perf \(by(.perf) | slowdown), by perfrec \(by(.perfrec) | slowdown)",
    "overhead: \(.[0].job): that is \((by(.perfrec) | ranked(0) - 1) / (by(.perf) | ranked(0) - 1) * 100 | round / 100) of the slowdown by perf"
  ' "$work/costs"
}

measure_ordinary_work() {
  start_service ''
  costs_in_rounds 201 'pause resume' ctl true compute compile disk
  stop_service
  jq -rs "$slowdown_functions"'jobs | "ordinary: \(.[0].job) is slowed by \(map(.resume / .pause) | slowdown)"' "$work/costs"
}

# The times of the switches that a ring of 8 MiB a CPU holds of a storm, on the storm's CPU.
switch_times_in_storm() {
  start_recorder "$1" 8 'shed = false\n[rules]\ndefaults = false'
  taskset -c 0 perf bench sched pipe --loop 100000000 --threaded >/dev/null &
  local storm=$!
  sleep 6
  if [[ $1 == perfrec ]]; then
    ctl pause >/dev/null
    ctl flush >/dev/null
    ctl pull latest -o "$work/storm.etl" >/dev/null
  fi
  stop_recorder "$1"
  kill $storm
  wait $storm || true
  if [[ $1 == perfrec ]]; then
    event_times "$work/storm.etl" CSwitch --where event=CompactCSwitch --where cpu=0
  else
    perf script -i "$work/perf.data" --cpu 0 -F time,event | awk '/context-switches/ {print $1 + 0}' OFMT=%.6f
  fi
}

# event_times FILE EVENT [FLAG..]
event_times() { perfctl analyze "$1" dump --csv --where "event=$2" "${@:3}" | tail -n +2 | cut -d, -f1; }

measure_seconds_in_storm() {
  local round recorder
  for round in 1 2 3; do
    for recorder in $(shuf -e perf perfrec); do
      switch_times_in_storm "$recorder" >"$work/times"
      jq -cs "{round: $round, $recorder: (max - min)}" "$work/times"
    done
  done >"$work/storms"
  jq -rs 'def two: . * 100 | round / 100;
    group_by(.round) | map(add) | sort_by(.perfrec / .perf) | map(.ratio = (.perfrec / .perf | two)) |
    "overhead: the same ring holds \(.[1].perfrec | two) s of a storm, and perf \(.[1].perf | two) s: \(.[1].ratio) times as long (\(.[0].ratio) to \(.[2].ratio))"
  ' "$work/storms"
}
