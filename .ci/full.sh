# The slow checks, for Debian on x86-64. .ci/run sources this.

slow_checks=(clang serial aarch64 sanitizers wheels)

# The tests that reach every path of the core, without those that measure the process itself.
core_tests=(
  tests -k "not ( memory or dask or examples or docs or process or package or plot)"
)

install_slow_tools() {
  local packages=(clang libomp-dev g++-aarch64-linux-gnu qemu-user)
  dpkg -s "${packages[@]}" &>/dev/null || { apt-get update -qq && apt-get install -y -qq "${packages[@]}"; }
  [[ -x $venv/bin/pip ]] || "${PYTHON:-python3}" -m venv "$venv"
  python -c 'import tomllib
project = tomllib.load(open("pyproject.toml", "rb"))
print(*project["build-system"]["requires"], *project["project"]["dependencies"], sep="\n")
print(*project["project"]["optional-dependencies"]["test"], sep="\n")' >"$scratch/needs.txt"
  pip install --quiet -r "$scratch/needs.txt" build cmake ninja auditwheel patchelf
}

# Installs a build with one instruction set, and the given CMake options.
install_variant() {
  GMMFAST_ISA=$1
  export GMMFAST_ISA
  CMAKE_ARGS="-DGMMFAST_WERROR=ON -DGMMFAST_INSTRUCTION_SETS=$* " \
    pip install --quiet --no-build-isolation --force-reinstall --no-deps --no-cache-dir .
  python -c 'import gmmfast; gmmfast.show_config()'
}

check_clang() {
  CXX=clang++ install_variant "$(widest_instruction_set)"
  python -m pytest "${core_tests[@]}"
}

check_serial() {
  install_variant baseline -DGMMFAST_OPENMP=OFF
  python -c 'import gmmfast; gmmfast.show_config()' | grep 'serial build'
  python -m pytest tests/test_textbook.py tests/test_batch.py tests/test_defaults.py
}

check_aarch64() {
  cmake -S . -B "$scratch/arm" -G Ninja --log-level=WARNING -DGMMFAST_WERROR=ON \
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++
  cmake --build "$scratch/arm" --target gmmfast_checks -- --quiet
  OMP_WAIT_POLICY=passive qemu-aarch64 -L /usr/aarch64-linux-gnu "$scratch/arm/gmmfast_checks"
}

check_sanitizers() {
  export CXXFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
  # Python is not built with the sanitizers, so they have to be loaded ahead of it.
  python() {
    LD_PRELOAD="$(c++ -print-file-name=libasan.so) $(c++ -print-file-name=libstdc++.so)" \
      ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 command python "$@"
  }
  install_variant "$(widest_instruction_set)" -DCMAKE_CXX_FLAGS_RELEASE=-O1 -DGMMFAST_WERROR=OFF
  python -m pytest --capture=sys "${core_tests[@]}"
}

# A wheel with every instruction set, built from the sdist to show that it is complete. It is
# repaired, and tried in a clean environment beside scikit-learn's own OpenMP runtime.
check_wheels() {
  local clean=$scratch/clean
  python -m venv "$clean"
  CMAKE_ARGS=-DGMMFAST_WERROR=ON python -m build --outdir "$clean/raw" . | tail -n 5
  auditwheel repair -w "$clean/repaired" "$clean"/raw/*.whl 2>&1 | tail -n 1
  "$clean/bin/pip" install --quiet "$clean"/repaired/*.whl scikit-learn pandas pytest hypothesis
  (cd "$clean" && bin/python "$root/examples/quickstart.py" >/dev/null)
  "$clean/bin/python" -m pytest -p no:cacheprovider tests/test_{sklearn_parity,process,same_bits}.py
  # A processor from before AVX. A core type forced on NumPy's OpenBLAS would crash there.
  env -u OPENBLAS_CORETYPE qemu-x86_64 -cpu Nehalem "$clean/bin/python" -c 'import gmmfast, numpy
gmmfast.show_config()
rows = numpy.random.default_rng(0).normal(size=(400, 3)) + 20 * numpy.arange(400)[:, None] % 40
assert abs(gmmfast.GaussianMixture(2).fit(rows).weights_ - 0.5).max() < 1e-9' | grep baseline
}
