# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# Spikes, flushes and pulls for PERFREC_SOAK_MINUTES (default 30). It fails if the service grows.

soak_max_size_mib=8

soak_config() {
  cat <<INI
[recorder]
ring_size = 2MiB
[storage]
max_size = ${soak_max_size_mib}MiB
min_free = 0
[rules]
defaults = false
[rule.spike]
metric = kernel_cpu
above = 50%
for = 500ms
after = 0s
cooldown = 3s
max_per_day = 1000
INI
}

soak_round() {
  local id
  # The scheduler's favour keeps it a spike on a machine that has other work.
  timeout 1.2 nice -n -15 dd if=/dev/urandom of=/dev/null status=none || true
  id=$(ctl flush --note "round $1" --tag soak | jq .id)
  ctl pull "$id" -o "$work/pulled.etl" >/dev/null
  rm "$work/pulled.etl"
  ctl pull "$id" --redact -o "$work/pulled.etl" >/dev/null
  rm "$work/pulled.etl"
  ctl list --search round >/dev/null
}

soak_sample() {
  local descriptors=("/proc/$service"/fd/*) threads=("/proc/$service"/task/*)
  ctl status | jq -c --argjson rss "$(resident_mib)" \
    --argjson descriptors ${#descriptors[@]} --argjson threads ${#threads[@]} \
    --argjson traces "$(find "$work/data/captures" -name '*.etl' -printf '%s\n' | jq -s 'add / 1048576')" \
    --argjson other "$(du -sk --exclude='captures/*.etl' "$work/data" | cut -f1)" \
    '{$rss, $descriptors, $threads, $traces, other: ($other / 1024), state,
      trips: .rules[0].captures_today, reason,
      lost: [.missed_triggers[] | select(.passed_over | not) | .reason]}'
}

check_soak() {
  local round=0 next_round end=$((SECONDS + 60 * ${PERFREC_SOAK_MINUTES:-30})) began=$SECONDS
  start_service "$(soak_config)"
  while ((SECONDS < end)); do
    next_round=$((SECONDS + 10))
    soak_round $((++round))
    sleep $((next_round > SECONDS + 2 ? next_round - SECONDS : 2))
    soak_sample
  done >"$work/soak"
  echo "soak: $round rounds in $((SECONDS - began)) s, with $(ctl show latest | jq .id) captures;" \
    "the service took $(($(cpu_nanoseconds) / 1000000)) ms of CPU in its lasting threads"
  stop_service

  # The first quarter is for warming up. A leak of one descriptor a round is far beyond any slack.
  jq -rs --argjson max_size $soak_max_size_mib '
    def tenths: . * 10 | round / 10;
    def quarter($n; f): .[(length * $n / 4 | floor):(length * ($n + 1) / 4 | ceil)] | map(f) | sort |
      .[(length - 1) / 2 | floor];
    def check($holds; $text): "soak: \($text)\(if $holds then "" else ": FAILED" end)";
    def flat($name; f; $slack): quarter(1; f) as $early | quarter(3; f) as $late |
      check($late <= $early + $slack;
        "\($name): \($early | tenths) in the second quarter, \($late | tenths) in the last (may grow by \($slack))");
    flat("resident MiB"; .rss; 3),
    flat("descriptors"; .descriptors; 1),
    flat("threads"; .threads; 2),
    flat("MiB of index, logs and history"; .other; 5),
    ((map(.traces) | max) as $most |
      check($most <= $max_size and $most > $max_size / 2;
        "traces took at most \($most | tenths) MiB, of a max_size of \($max_size) MiB")),
    check(last.trips >= length / 2; "\(length) spikes gave \(last.trips) trips"),
    (map(.reason // empty) | unique) as $reasons | (map(.lost[]) | unique) as $lost |
    check(all(.state == "recording"); "it recorded throughout \($reasons)"),
    check($lost == []; "it lost no capture \($lost)")
  ' "$work/soak" | tee "$work/verdict"
  ! grep -q FAILED "$work/verdict" || die "the soak failed"
}
