FROM debian:12-slim AS build
WORKDIR /src
# The packages come first, so that a change to the sources does not install them again.
COPY scripts/packages/build.txt /tmp/
RUN apt-get update \
 && grep -v '^#' /tmp/build.txt \
  | DEBIAN_FRONTEND=noninteractive xargs apt-get install -y --no-install-recommends dpkg-dev file
COPY . .
RUN scripts/build \
 && cpack --config build/CPackConfig.cmake -D CPACK_COMPONENTS_ALL=programs -B /packages

FROM debian:12-slim
COPY --from=build /packages/ksdmon_*.deb /tmp/
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/ksdmon_*.deb curl \
 && rm -rf /tmp/ksdmon_*.deb /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin ksdmon \
 && install -d -o ksdmon -g ksdmon -m 700 /data
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 50051 9464
# /healthz needs no token. The second try is for a server that has a certificate.
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD curl -fs --noproxy '*' http://127.0.0.1:9464/healthz \
   || curl -fsSk --noproxy '*' https://127.0.0.1:9464/healthz \
   || exit 1
# This is beyond loopback, so it starts only with --token-file, --tls-client-ca or
# --allow-unauthenticated after the image's name.
ENTRYPOINT ["ksdmon-server", "--listen", "0.0.0.0:50051", "--http", "0.0.0.0:9464", "--data-dir", "/data"]
