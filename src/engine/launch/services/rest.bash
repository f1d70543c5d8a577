# shellcheck shell=bash disable=SC2154
# Runs in the service's own folder, with `program`, which is Java, and `port` set.

# What the image keeps in memory or in its own /tmp has to be part of the lesson's state here.
case ${CATALOG_URI:-jdbc:sqlite:} in
  jdbc:sqlite:*) export CATALOG_URI='jdbc:sqlite:catalog.db?busy_timeout=30000' ;;
esac
export CATALOG_WAREHOUSE=${CATALOG_WAREHOUSE:-$PWD/warehouse}

# With this hosts file, Java resolves the services' names even outside a sandbox, and no others.
echo "127.0.0.1 localhost $HOSTNAME $LESSONCHECK_HOSTS" >hosts
printf %s "$LESSONCHECK_MAIN" >LoopbackCatalog.java
mkdir -p tmp

# With these options Java starts sooner and stays small. It need not be fast for long.
exec "$program" -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData \
  -Djdk.net.hosts.file=hosts -Djava.net.preferIPv4Stack=true -Djava.io.tmpdir="$PWD/tmp" \
  -Duser.home="$PWD" LoopbackCatalog.java "$port"
