"""Create an empty recorder database with the schema of the installed release."""

import sys

from sqlalchemy import create_engine
from sqlalchemy.orm import Session

from homeassistant.components.recorder.db_schema import SCHEMA_VERSION, Base, SchemaChanges

engine = create_engine(f"sqlite:///{sys.argv[1]}")
Base.metadata.create_all(engine)
with Session(engine) as session, session.begin():
    session.add(SchemaChanges(schema_version=SCHEMA_VERSION))
