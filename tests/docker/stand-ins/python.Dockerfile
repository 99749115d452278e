# Stands in for python:3.11-slim. .ci/docker-images makes the archive from Debian's packages.
FROM scratch
ADD debian.tar /
# This machine's authorities, for a network that serves packages under a certificate of its own.
COPY ca-certificates.crt /etc/ssl/machine.crt
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8 \
    PIP_CERT=/etc/ssl/machine.crt SSL_CERT_FILE=/etc/ssl/machine.crt
