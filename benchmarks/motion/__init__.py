"""The motion team beside a random forest, on three public sets. They need scikit-learn."""
