"""Everything that computes. Nothing here imports Streamlit."""
