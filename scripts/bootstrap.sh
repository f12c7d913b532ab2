# Sourced by the other scripts: goes to the repository root and builds environments in .cache/.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# Or every test process would compile Home Assistant again.
unset PYTHONDONTWRITEBYTECODE
mkdir -p .cache
CACHE=$(cd .cache && pwd -P)

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }

python_fits() { "$1" -c 'import sys; sys.exit(sys.version_info < (3, 14, 2))' 2>/dev/null; }

# Sets PYTHON to an interpreter that Home Assistant accepts.
need_python() {
  for PYTHON in "$CACHE/python/bin/python3" python3.14 python3 python; do
    python_fits "$PYTHON" && PYTHON=$(command -v "$PYTHON") && return
  done
  if command -v uv >/dev/null; then
    say "Getting Python 3.14 with uv"
    PYTHON=$(uv python find --system '>=3.14.2,<3.15' 2>/dev/null) && return
    uv python install --no-bin 3.14 && PYTHON=$(uv python find --system '>=3.14.2,<3.15') && return
    say "uv could not get it"
  fi
  if command -v micromamba >/dev/null; then
    say "Getting Python 3.14 with micromamba"
    PYTHON=$CACHE/python/bin/python3
    conda_install python 'python>=3.14.2,<3.15' && return
  fi
  die "Python 3.14.2 or later is needed. Put python3.14 on PATH, or install uv or micromamba" \
    "and run this again: either one can get it."
}

# Sets UV. Without uv on PATH, pip installs one in .cache/.
need_uv() {
  UV=$(command -v uv) && return
  UV=$CACHE/uv/bin/uv
  "$UV" --version >/dev/null 2>&1 && return
  say "Getting uv, the package installer"
  "$PYTHON" -m venv --clear "$CACHE/uv"
  "$CACHE/uv/bin/python" -m pip install --quiet uv
}

node_fits() { node -e 'process.exit(parseInt(process.versions.node) < 24 ? 1 : 0)' 2>/dev/null; }

# Puts Node 24 or later on PATH.
need_node() {
  node_fits && return
  PATH=$CACHE/node/bin:$PATH
  node_fits && return
  command -v micromamba >/dev/null ||
    die "Node 24 or later is needed. Put it on PATH, or install micromamba and run this again."
  say "Getting Node 24 with micromamba"
  conda_install node 'nodejs=24'
  hash -r
}

# Puts PostgreSQL's server on PATH.
need_postgresql() {
  PATH=$PATH:$CACHE/postgresql/bin
  command -v initdb >/dev/null && return
  command -v micromamba >/dev/null ||
    die "PostgreSQL is needed. Put initdb and postgres on PATH, or install micromamba."
  say "Getting PostgreSQL 18 with micromamba"
  conda_install postgresql 'postgresql=18'
}

# Puts MariaDB's server on PATH, and its C library where the Python driver's build finds it.
# conda-forge has no server, so the packages that the system lacks are unpacked in .cache/.
need_mariadb() {
  local prefix=$CACHE/mariadb libraries packages package
  PATH=$PATH:/usr/sbin
  command -v mariadbd >/dev/null && pkg-config --exists libmariadb && return
  if [[ ! -d $prefix ]]; then
    packages=$(apt-get install --simulate --no-install-recommends \
      mariadb-server-core libmariadb-dev | awk '$1 == "Inst" { print $2 }') ||
      die "MariaDB is needed. Install its server and C headers or, with apt, run apt-get update."
    say "Getting MariaDB with apt-get download"
    rm -rf "$prefix.part" && mkdir "$prefix.part"
    (cd "$prefix.part" && apt-get download -qq $packages)
    for package in "$prefix.part"/*.deb; do
      dpkg --extract "$package" "$prefix.part" && rm "$package"
    done
    mv "$prefix.part" "$prefix"
  fi
  PATH=$PATH:$prefix/usr/sbin
  libraries=$prefix/usr/lib/$(uname -m)-linux-gnu
  export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  export MYSQLCLIENT_CFLAGS="-I$prefix/usr/include/mariadb -I/usr/include/mariadb"
  export MYSQLCLIENT_LDFLAGS="-L$libraries -l:libmariadb.so.3"
}

conda_install() {
  rm -rf "${CACHE:?}/$1"
  micromamba create --yes --quiet --prefix "$CACHE/$1" --override-channels -c conda-forge "$2" >&2
}

# Builds .cache/NAME for each NAME that is missing, has moved or whose requirements changed.
need_env() {
  local name requirements env wanted
  for name; do
    requirements=scripts/requirements/$name.txt
    [[ $name == unit ]] && requirements=requirements_test.txt
    env=$CACHE/$name
    wanted=$(echo "$env" && cat "$requirements")
    [[ -x $env/bin/python && $(cat "$env/built-from" 2>/dev/null) == "$wanted" ]] && continue
    need_python
    need_uv
    say "Building the $name environment from $requirements (needed once)"
    "$UV" venv --quiet --clear --python "$PYTHON" "$env"
    # The filter drops the list of installed packages and keeps progress and errors.
    "$UV" pip install --python "$env" --requirements "$requirements" 2>&1 | sed '/^ + /d' >&2
    echo "$wanted" >"$env/built-from"
  done
}

# Installs the npm packages of scripts/requirements/NAME.npm.txt in .cache/NAME.
need_npm() {
  local requirements=scripts/requirements/$1.npm.txt prefix=$CACHE/$1
  need_node
  cmp -s "$requirements" "$prefix/built-from" && return
  say "Installing the packages of $requirements (needed once)"
  rm -rf "$prefix"
  xargs npm install --prefix "$prefix" --no-audit --no-fund --ignore-scripts <"$requirements" >&2
  cp "$requirements" "$prefix/built-from"
}

# Becomes a command, in a network namespace that has only loopback where the system allows one.
# So a signal reaches the command itself. To go on afterwards, call it in a subshell.
isolated() {
  # `ip` is often missing, so Python brings the interface up: SIOCSIFFLAGS with IFF_UP.
  local flags up='import fcntl, socket, struct
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))'
  need_python
  for flags in --net "--net --map-root-user"; do
    if unshare $flags "$PYTHON" -c "$up" 2>/dev/null; then
      exec unshare $flags sh -c '"$0" -c "$1" && shift && exec "$@"' "$PYTHON" "$up" "$@"
    fi
  done
  say "This system gives no network namespace (it takes unshare): running without one"
  exec "$@"
}
