"""The best k, lists, ties, features and judges in a sort: python richer_sorts.py [PART ...]"""

import functools
import sys
import time
from collections import Counter
from collections.abc import Callable

import numpy as np
from common import header, row
from joblib import Parallel, delayed
from scipy.stats import kendalltau

import frft_engine as fe
