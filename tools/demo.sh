#!/usr/bin/env bash
# Builds the gantry command, and runs its demo.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
source tools/prepare.sh

build release build gantry-cli
echo >&2
exec build/bin/gantry demo
