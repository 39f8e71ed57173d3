FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY . .
# Serving needs no installer, nor NumPy's tests, nor ONNX Runtime's tools for making models.
RUN python -m venv /opt/lesionwise \
    && /opt/lesionwise/bin/pip install --quiet --no-cache-dir --disable-pip-version-check \
        --constraint requirements.lock . \
    && /opt/lesionwise/bin/pip uninstall --quiet --yes pip setuptools \
    && cd /opt/lesionwise/lib/*/site-packages \
    && find numpy -type d -name tests -prune -exec rm -r {} + \
    && rm -rf onnxruntime/quantization onnxruntime/tools onnxruntime/transformers

FROM python:3.11-slim-bookworm
COPY --from=build /opt/lesionwise /opt/lesionwise
RUN install --directory --owner 10001 --group 10001 --mode 700 /data /backups
# Large uploads are spooled to TMPDIR: on the volume, they take no memory and the root can be read-only.
ENV PATH=/opt/lesionwise/bin:$PATH LESIONWISE_DATA_DIR=/data TMPDIR=/data
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import http.client, sys; c = http.client.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health/ready'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["lesionwise"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
