# shellcheck shell=bash disable=SC2154 # lint.sh sets the variables
mypy --strict --cache-dir "$build/lint/mypy" runtime/addons/python/kiln
tidy 'runtime/addons/python/*.c' -std=c11 -isystem "$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')"
