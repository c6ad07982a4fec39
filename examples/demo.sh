#!/usr/bin/env bash
# Demonstrates Capstan on a temporary control plane. Run it with `make demo`.
# It prints each command's output, and fails on an unexpected exit status or output.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$(mktemp -d)
export PATH=$root/bin:$PATH KUBECONFIG=$work/sandbox/kubeconfig KUBECACHEDIR=$work/cache
# Ignore the user's Git configuration, including signing keys and hooks.
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE

sandbox=
clean_up() {
  local status=$?
  if [[ $sandbox ]]; then
    kill "$sandbox" 2>/dev/null || true
    wait "$sandbox" || true
  fi
  if ((status == 0 || status > 128)); then
    rm -rf "$work"
  else
    echo "The sandbox's logs are kept in $work/sandbox" >&2
  fi
}
trap clean_up EXIT
trap 'exit 130' INT TERM

bold= plain=
if [[ -t 1 && -z ${NO_COLOR:-} ]]; then bold=$'\e[1m' plain=$'\e[0m'; fi
step() { printf '\n%s# %s%s\n' "$bold" "$*" "$plain"; }
fail() { echo "The demo failed: $*" >&2; exit 1; }

# run STATUS COMMAND... prints COMMAND and its output, and fails unless it exits with STATUS.
run() {
  local want=$1 status=0
  shift
  printf '%s$ %s%s\n' "$bold" "$*" "$plain"
  output=$("$@" 2>&1) || status=$?
  printf '%s\n' "$output"
  ((status == want)) || fail "the exit status was $status, not $want"
}

# has PATTERN returns 0 if a line of $output matches PATTERN; said PATTERN fails the demo if none does.
has() {
  local line
  while IFS= read -r line; do [[ $line =~ $1 ]] && return; done <<<"$output"
  return 1
}
said() { has "$1" || fail "no line of that output matches: $1"; }

# await PATTERN polls `capstan status` for up to 60 s, until a line matches PATTERN.
await() {
  local deadline=$((SECONDS + 60))
  until output=$(capstan status 2>&1) || true; has "$1"; do
    ((SECONDS < deadline)) || fail "capstan status never showed: $1"$'\n'"$output"
    sleep 0.1
  done
}

commit() {
  git add --all
  git -c user.name=demo -c user.email=demo@example.com commit --quiet --message "$1"
  echo "Committed: $1"
}

platform_sync=(capstan sync --name platform --repo . --path platform)
owner_sync=(capstan sync --name settings --repo . --path settings --namespace solar-dev --as solar-owner --as-group projectcapsule.dev)

step "Start a real control plane with the operator on it"
capstan-sandbox up --dir "$work/sandbox" >"$work/sandbox.out" 2>&1 &
sandbox=$!
until [[ -f $KUBECONFIG ]]; do
  kill -0 "$sandbox" 2>/dev/null || fail "$(<"$work/sandbox.out")"
  sleep 0.1
done
echo "Ready after $SECONDS s."

step "Sync examples/quickstart from a Git repository"
git init --quiet --initial-branch=main "$work/repo"
cd "$work/repo"
cp -R "$root/examples/quickstart" platform
commit "two tenants, a pool of 10 CPUs and claims of 5 and 2"
run 0 "${platform_sync[@]}"
await '^solar-prod/web +Healthy .*, in use'
run 0 capstan status
said '^solar +Healthy'
said '^shared +Healthy +requests.cpu .* 7 of 10'

step "Cordon a tenant with the Lua action behind Argo CD's button"
run 0 capstan action run cordon Tenant/solar
await '^solar +Suspended'
run 0 capstan status solar

step "Its owner can no longer write"
mkdir settings
cat >settings/settings.yaml <<'YAML'
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: solar-dev}
YAML
commit "a ConfigMap of solar's owner"
run 1 "${owner_sync[@]}"
said 'cordoned'

step "Uncordon it, and the same write goes through"
run 0 capstan action run uncordon Tenant/solar
await '^solar +Healthy'
run 0 "${owner_sync[@]}"

step "Try to grow the claim of 5 CPUs to 55"
solar=$(<platform/solar.yaml)
echo "${solar/requests.cpu: \"5\"/requests.cpu: \"55\"}" >platform/solar.yaml
commit "raise solar-prod/web to 55 CPUs"
run 1 "${platform_sync[@]}"
said 'solar-prod/web.*55.*shared'
run 0 capstan status solar
said '^solar-prod/web +Healthy .*requests.cpu=5,'
echo "$solar" >platform/solar.yaml
commit "back to 5 CPUs"

step "Add a claim of 6 CPUs, when 3 are free: it waits, and the pool turns Degraded"
cat >>platform/wind.yaml <<'YAML'
---
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePoolClaim
metadata:
  name: training
  namespace: wind-dev
  annotations: {argocd.argoproj.io/sync-wave: "2"}
spec:
  pool: shared
  claim: {requests.cpu: "6"}
YAML
commit "claim 6 CPUs for wind-dev/training"
run 1 "${platform_sync[@]}"
said 'Degraded'
await '^wind-dev/training +Suspended'
run 1 capstan status
said '^shared +Degraded +requests.cpu .* 7 of 10'

step "Done in $SECONDS s. To keep a sandbox to play with:"
cat <<'TEXT'
bin/capstan-sandbox up --dir .sandbox &
export KUBECONFIG=$PWD/.sandbox/kubeconfig    # once it says that it is ready
bin/capstan sync --name quickstart --repo . --path examples/quickstart
bin/capstan status --watch
TEXT
