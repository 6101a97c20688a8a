"""Saves a linear model for `mlflow models serve`. Run by MLflow's own Python: readings.csv, then a folder."""

import sys

import mlflow.sklearn
import pandas as pd
from mlflow.models import infer_signature
from sklearn.linear_model import LinearRegression

if __name__ == "__main__":
    readings = pd.read_csv(sys.argv[1])
    inputs = readings.filter(regex=r"^T\d")
    model = LinearRegression().fit(inputs, readings["D"])
    signature = infer_signature(inputs, model.predict(inputs))
    mlflow.sklearn.save_model(model, sys.argv[2], signature=signature, pip_requirements=[])
