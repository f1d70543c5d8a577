# shellcheck shell=bash disable=SC2154
# Runs in the service's own folder, with `program`, which is `initdb`, and `port` set.
export PGDATA=$PWD/data PATH=${program%/*}:$PATH
user=${POSTGRES_USER:-postgres}
database=${POSTGRES_DB:-$user}
method=${POSTGRES_HOST_AUTH_METHOD:-scram-sha-256}

# With its own IPC namespace, a server that is killed leaves no shared memory on the machine.
as_user=(unshare --user --ipc --map-current-user)
if [ "$EUID" = 0 ]; then
  # PostgreSQL refuses to run as root. In a user namespace it runs as `nobody`, and owns the private
  # temp folder.
  as_user=(unshare --user --ipc --map-user=65534 --map-group=65534)
elif ! "${as_user[@]}" true 2>/dev/null; then
  as_user=(env)
fi

if [ ! -f data/PG_VERSION ]; then
  if [ -z "${POSTGRES_PASSWORD-}" ] && [ "$method" != trust ]; then
    echo 'Give POSTGRES_PASSWORD under `env`, or POSTGRES_HOST_AUTH_METHOD = "trust", as for the image.'
    exit 1
  fi
  printf '%s\n' "${POSTGRES_PASSWORD:-unused}" >password
  "${as_user[@]}" initdb --no-sync --encoding=UTF8 --username="$user" --pwfile=password \
    --auth-host="$method" --auth-local=trust
  if [ "$database" != postgres ]; then
    printf 'CREATE DATABASE "%s"\n' "${database//\"/\"\"}" |
      "${as_user[@]}" postgres --single -F -c exit_on_error=on postgres
  fi
fi

# A saved state may come from a server that was killed.
chmod 700 data
rm -f data/postmaster.pid
exec "${as_user[@]}" postgres -F -h 127.0.0.1 -p "$port" -k '' -c dynamic_shared_memory_type=mmap
