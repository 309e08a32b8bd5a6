"""The public faces: `Session`, `Sorter`, `embed`, `fit` and `frft_ranking`."""
