channels:
- conda-forge
dependencies:
- python=3.11.7
- pip
- pip:
  - mlflow==3.18.2
  - msgspec==0.23.0
  - numba==0.68.1
  - numpy==2.4.6
  - packaging==26.4
  - platformdirs==4.16.0
  - pydantic==2.14.4
  - safetensors==0.8.0
  - scipy==1.17.1
  - torch==2.13.0
