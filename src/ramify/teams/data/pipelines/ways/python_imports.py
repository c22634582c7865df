"""The imports that a script takes for granted."""

import ast

MODULES = {
    "pd": "import pandas as pd",
    "np": "import numpy as np",
    "plt": "import matplotlib.pyplot as plt",
    "scipy": "import scipy.stats",
    "stats": "from scipy import stats",
    **{name: f"import {name}" for name in ("re", "math", "statistics", "datetime")},
}
_MEMBERS = {
    "scipy.stats": """shapiro skew kurtosis zscore pearsonr spearmanr ttest_ind mannwhitneyu f_oneway
        normaltest kstest ks_2samp kruskal chi2_contingency anderson linregress gaussian_kde norm""",
    "sklearn.model_selection": "train_test_split cross_val_score KFold GridSearchCV",
    "sklearn.linear_model": "LinearRegression LogisticRegression Ridge Lasso",
    "sklearn.metrics": """accuracy_score f1_score precision_score recall_score roc_auc_score r2_score
        mean_squared_error mean_absolute_error root_mean_squared_error confusion_matrix""",
    "sklearn.preprocessing": "StandardScaler MinMaxScaler LabelEncoder OneHotEncoder PolynomialFeatures",
    "sklearn.ensemble": (
        "RandomForestClassifier RandomForestRegressor GradientBoostingRegressor IsolationForest"
    ),
    "sklearn.tree": "DecisionTreeClassifier DecisionTreeRegressor",
    "sklearn.cluster": "KMeans",
    "sklearn.decomposition": "PCA",
    "sklearn.impute": "SimpleImputer KNNImputer",
}
_KNOWN = MODULES | {
    name: f"from {module} import {name}" for module, names in _MEMBERS.items() for name in names.split()
}


def imports_for(script: ast.Module) -> list[str]:
    names = [node for node in ast.walk(script) if isinstance(node, ast.Name)]
    own = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    own |= {
        (node.asname or node.name).partition(".")[0]
        for node in ast.walk(script)
        if isinstance(node, ast.alias)
    }
    return [_KNOWN[name] for name in {node.id for node in names} - own if name in _KNOWN]
