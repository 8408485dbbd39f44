#!/bin/bash
# Builds the core with GCC's sanitizers and runs the tests on it: first for addresses and undefined behaviour,
# then, with the tests that start threads, for races. Arguments go to pytest.
# SANITIZERS=thread runs one build alone.
set -euo pipefail
cd "$(dirname "$0")/.."

for sanitizer in ${SANITIZERS:-address,undefined thread}; do
  folder=$PWD/build/${sanitizer%,*}
  python -m pip install --quiet --no-deps --upgrade --target "$folder/site" . \
    -C "build-dir=$folder/objects" -C install.strip=false -C "cmake.define.WILKS_SANITIZE=$sanitizer"
  runtime=libasan.so chosen=
  if [ "$sanitizer" = thread ]; then runtime=libtsan.so chosen="thread or concurrent or services"; fi
  # Python is not instrumented, so the runtime is preloaded, with the C++ library whose exceptions it intercepts.
  # The interpreter does not free its memory at exit, which would count as leaks.
  # Polars' allocator would start a thread before the runtime is ready for one.
  setarch -R env _RJEM_MALLOC_CONF=background_thread:false PYTHONPATH="$folder/site" \
    LD_PRELOAD="$(c++ -print-file-name=$runtime) $(c++ -print-file-name=libstdc++.so)" \
    ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=print_stacktrace=1 \
    TSAN_OPTIONS="halt_on_error=1 die_after_fork=0 detect_deadlocks=0 ignore_noninstrumented_modules=1" \
    "$(python -c 'import sys; print(sys.executable)')" -m pytest --capture=sys -m "not unsanitized" -k "$chosen" "$@"
done
