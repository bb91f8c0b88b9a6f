#!/usr/bin/env bash
# Makes data dirs of speechocean762 (CC BY 4.0), and downloads it first if need be.
#
# Usage: local/prepare_speechocean762.sh [options] OUT
#   OUT  gets the data dirs train and test, and download/
# shellcheck disable=SC2034
set -euo pipefail
# shellcheck source=utils/common.sh
. "$(dirname "$(readlink -f "$0")")/../utils/common.sh"

corpus_dir= # the unpacked release, if you have it
url=https://www.openslr.org/resources/101/speechocean762.tar.gz # where to get it
sha256=876c34b828c2ebcc35ba2ff1ba5947d50e6b0162fc4a4af91db0942422b3bdd5 # of the archive; "" accepts any
config= # shell file that sets any of these options

run_step prepare:speechocean762 out "$@"
