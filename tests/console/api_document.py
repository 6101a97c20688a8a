"""Prints the OpenAPI document, from which the console's types are made."""

import json

from sqlalchemy import make_url

from app.core.database import Database
from app.main import create_app
from app.settings import Settings

if __name__ == "__main__":
    print(json.dumps(create_app(Settings(), Database(make_url("sqlite:///unused.db"))).openapi()))
