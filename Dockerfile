FROM python:3.11-slim AS build
# "[ocr,local]" adds torch and transformers, for a worker that runs models itself.
ARG EXTRAS="[ocr]"
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
COPY requirements.txt .
RUN python -m venv /opt/twinread && /opt/twinread/bin/pip install --no-deps -r requirements.txt
COPY . .
RUN /opt/twinread/bin/pip install -c requirements.txt ".${EXTRAS}"

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home twinread && install -d -o twinread -m 700 /data
COPY --from=build /opt/twinread /opt/twinread
ENV PATH=/opt/twinread/bin:$PATH TWINREAD_DATA=/data HF_HOME=/data/models
USER twinread
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["twinread", "serve", "--host", "0.0.0.0"]
