#!/usr/bin/env bash
# A Dataproc initialization action: puts Trawl's jar among Spark's own. Cluster metadata:
#   trawl-url     the folder that holds the jars of one version, or one jar (gs:// or a local path)
#   trawl-sha256  optional: the jar's SHA-256, or those of both jars joined by ':'
set -euo pipefail
shopt -s nullglob
PATH=$PATH:/usr/share/google
jars=${SPARK_HOME:-/usr/lib/spark}/jars

fail() { printf 'trawl: %s\n' "$*" >&2; exit 1; }
metadata() { get_metadata_value "attributes/$1" 2>/dev/null || true; }

url=$(metadata trawl-url)
[[ -n $url ]] || fail "no jar is named: add --metadata trawl-url=gs://BUCKET/FOLDER"

core=("$jars"/spark-core_*.jar)
[[ ${core[0]:-} =~ _([0-9]+\.[0-9]+)-([0-9]+\.[0-9]+)[^/]*$ ]] ||
  fail "$jars has no spark-core jar: set SPARK_HOME to where Spark is"
scala=${BASH_REMATCH[1]}
spark=${BASH_REMATCH[2]}
[[ $spark == 3.5 || ${spark%.*} -ge 4 ]] ||
  fail "Spark $spark is too old: use an image with Spark 3.5 or later (2.2 and up)"

[[ $url == *.jar ]] || url="${url%/}/trawl_$scala-*.jar"
[[ ${url##*/} == trawl_$scala-* ]] ||
  fail "$url is not for this image's Scala $scala: name trawl_$scala-VERSION.jar, or its folder"

# Beside the jars, so that the move is a rename and Spark never sees half a file.
fetched=$(mktemp -d "$jars/.trawl-XXXXXX")
trap 'rm -rf "$fetched"' EXIT
if [[ $url == gs://* ]]; then
  gcloud storage cp "$url" "$fetched/"
else
  compgen -G "$url" | xargs -d '\n' cp -t "$fetched"
fi || fail "could not fetch $url: check trawl-url, and that the cluster's account may read it"

found=("$fetched"/*.jar)
((${#found[@]} == 1)) || fail "$url matches ${#found[@]} jars: keep one version in each folder"

wanted=$(metadata trawl-sha256)
actual=$(sha256sum <"${found[0]}" | cut -d ' ' -f 1)
[[ -z $wanted || :${wanted,,}: == *:$actual:* ]] ||
  fail "$url has SHA-256 $actual, not $wanted: upload it again, or correct trawl-sha256"

installed=$jars/${found[0]##*/}
chmod 644 "${found[0]}"
mv -f "${found[0]}" "$installed"
for jar in "$jars"/trawl_*.jar; do
  [[ $jar == "$installed" ]] || rm "$jar"
done
echo "trawl: installed $installed for Spark $spark"
