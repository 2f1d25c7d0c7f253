# From the root of a clone: docker build --file deploy/Dockerfile --tag crewroom .

FROM python:3.12-slim AS build
RUN python -m venv /opt/crewroom
WORKDIR /source
COPY requirements.txt ./
RUN /opt/crewroom/bin/pip install --no-cache-dir --no-deps --require-hashes --requirement requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY agents agents
COPY crewroom crewroom
COPY runs runs
COPY workspace workspace
COPY static static
COPY templates templates
RUN /opt/crewroom/bin/pip install --no-cache-dir --no-deps .

FROM python:3.12-slim
# git reads the skills that people import from repositories. The data folder is left empty, as a restore needs it.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/crewroom crewroom \
    && install --directory --owner crewroom --group crewroom --mode 700 /var/lib/crewroom
COPY --from=build /opt/crewroom /opt/crewroom
ENV PATH=/opt/crewroom/bin:$PATH CREWROOM_DATA_DIR=/var/lib/crewroom
USER 10001:10001
WORKDIR /var/lib/crewroom
EXPOSE 8420
ENTRYPOINT ["crewroom"]
CMD ["web", "--host", "0.0.0.0"]
