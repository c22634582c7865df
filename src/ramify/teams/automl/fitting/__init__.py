"""Fitting a chosen plan. Every train.py is a copy of these files, so they need nothing else of Ramify."""
