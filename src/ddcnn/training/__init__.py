"""Training. PyTorch and scikit-learn are imported only by the branches that use them."""

from ddcnn.training.fitting import train

__all__ = ["train"]
