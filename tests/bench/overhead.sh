# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# What recording costs other programs, and how much of a storm a ring holds, against perf record.

# start_recorder off|perf|perfrec MIB_PER_CPU [MORE_CONFIG]
start_recorder() {
  case $1 in
    perfrec)
      start_service "[recorder]\nring_size = $(($2 * $(nproc)))MiB\n${3:-}"
      ;;
    perf)
      rm -f "$work"/{ask,answer,perf.data}
      mkfifo "$work"/{ask,answer}
      # The context-switches event costs less than --switch-events, and takes half the room.
      unshare -m perf record --quiet --all-cpus --overwrite --mmap-pages "$2M" --count 1 \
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
    pipe) taskset -c 0 perf bench sched pipe --loop 150000 | awk '/usecs\/op/ {print $1}' ;;
    flood)
      before=$(datagrams_sent)
      perfrec_load flood 400ms
      jq -n "4e5 / ($(datagrams_sent) - $before)"
      ;;
    disk)
      microseconds_for dd if=/dev/zero of="$work/blocks" bs=4k count=1000 oflag=direct conv=notrunc status=none
      ;;
  esac
}

measure_slowdown() {
  local round recorder job
  for job in pipe flood; do cost_of "$job" >/dev/null; done
  for round in {1..21}; do
    for recorder in $(shuf -e off perf perfrec); do
      start_recorder "$recorder" 64
      for job in pipe flood; do
        echo "{\"job\": \"$job\", \"round\": $round, \"$recorder\": $(cost_of "$job")}"
      done
      stop_recorder "$recorder"
    done
  done >"$work/costs"
  jq -rs 'def percent: (. - 1) * 1000 | round / 10;
    def spread(f): map(f) | sort | "\(.[10] | percent)% (\(.[5] | percent) to \(.[15] | percent))";
    def slowdown(f): map(f / .off - 1) | sort | .[10];
    group_by(.job)[] | group_by(.round) | map(add) |
    "overhead: \(.[0].job) (\(map(.off) | sort | .[10] * 100 | round / 100) us) is slowed by perf \(spread(.perf / .off)), by perfrec \(spread(.perfrec / .off))",
    "overhead: \(.[0].job): that is \(slowdown(.perfrec) / slowdown(.perf) * 100 | round / 100) of the slowdown by perf"
  ' "$work/costs"
  echo "overhead: medians and quartiles of 21 rounds"
}

# A machine's speed drifts by more than these jobs are slowed. So each short run with the ring is
# compared with one just before or after it, in which the ring is paused.
measure_ordinary_work() {
  local pair ring job
  start_service ''
  for pair in {1..200}; do
    for ring in $(shuf -e pause resume); do
      ctl "$ring" >/dev/null
      for job in compute compile disk; do
        echo "{\"job\": \"$job\", \"pair\": $pair, \"$ring\": $(cost_of "$job")}"
      done
    done
  done >"$work/pairs"
  stop_service
  # Of 200 values, the median lies between the 86th and the 115th with a confidence of 95%.
  jq -rs 'def percent: (. - 1) * 1000 | round / 10;
    group_by(.job)[] | .[0].job as $job | group_by(.pair) | map(add | .resume / .pause) | sort |
    "ordinary: \($job) is slowed by \((.[99] + .[100]) / 2 | percent)% (\(.[85] | percent) to \(.[114] | percent), with 95% confidence)"
  ' "$work/pairs"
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
