"""Where torch computes."""

from importlib.util import find_spec

from breathbench.core.errors import InputError


def checked_device(device: str | None) -> str:
    """A device that works here. None takes a GPU if there is one."""
    if device == "cpu":
        return device
    if device is None and not find_spec("torch"):
        return "cpu"
    import torch

    if device is None:
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).strip().partition("\n")[0][:120]
        raise InputError(
            f"Device {device!r} cannot be used ({reason}). Try --device cpu."
        ) from None
    return device
