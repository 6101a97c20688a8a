FROM python:3.11-slim

# LightGBM needs OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md /src/
# The CPU build is several gigabytes smaller. For a GPU, build with TORCH_INDEX=https://pypi.org/simple.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --no-cache-dir --no-deps -c /src/constraints.txt --index-url "$TORCH_INDEX" torch
COPY app /src/app
COPY workers /src/workers
COPY migrations /src/migrations
RUN pip install --no-cache-dir -c /src/constraints.txt /src && rm -r /src

RUN useradd --create-home spanwatch && install -d -o spanwatch /data
USER spanwatch
ENV SPANWATCH_DATA_DIR=/data
EXPOSE 8000
CMD ["spanwatch", "serve", "--host", "0.0.0.0"]
