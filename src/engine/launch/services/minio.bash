# shellcheck shell=bash disable=SC2154
# Runs in the service's own folder, with `program` and `port` set.

# MinIO treats each folder under `data` as a bucket.
mkdir -p data
for bucket in $LESSONCHECK_BUCKETS; do mkdir -p "data/$bucket"; done

# The console would listen on every interface, and the other two features call MinIO's servers.
export HOME=$PWD MINIO_BROWSER=off MINIO_UPDATE=off MINIO_CALLHOME_ENABLE=off
unset MINIO_CONFIG_ENV_FILE MINIO_VOLUMES
exec "$program" server data --address "127.0.0.1:$port"
