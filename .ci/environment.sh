# The set-up that examples/run, tests/run and CI share. Source it; do not run it.
#
# PYTHON names the interpreter that makes the virtual environment, and GMMFAST_VENV its place.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${GMMFAST_VENV:-$root/.venv}
export PIP_DISABLE_PIP_VERSION_CHECK=1

# Installs this checkout with the given extras, and leaves the environment active.
install_gmmfast() {
  [[ -x $venv/bin/pip ]] || "${PYTHON:-python3}" -m venv "$venv"
  export PATH="$venv/bin:$PATH"
  [[ -d $venv/build ]] || echo "Compiling gmmfast. This takes a few minutes, the first time." >&2
  # Lasting build tools and a lasting build folder mean that only what changed is compiled again.
  pip install --quiet "scikit-build-core>=1.2" "pybind11>=3.1" cmake ninja
  SKBUILD_BUILD_DIR=$venv/build \
    pip install --quiet --no-build-isolation --check-build-dependencies "${root}[$1]"
}
