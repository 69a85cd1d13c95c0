"""The mathematics of `runtime/spectrum` and of the smooth fit, in NumPy, for one segment."""

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from libsadapt.training.reference.fitting import root as root_of


class Twin:
    def __init__(self, bundle, wavelength):
        self.wavelength = wavelength
        self.sample_misfit = bundle.manifest["reference"]["sample_misfit"]
        self.mean, self.tolerance, self.spread, basis = (
            np.array(bundle.array(f"reference_{name}.f32"), np.float64)
            for name in ("mean", "tolerance", "spread", "basis")
        )
        self.basis = basis.reshape(len(self.spread), -1)
        self.floor = maximum_filter1d(minimum_filter1d(self.mean, 25), 25)

    def brightness(self, light, background):
        """From the bins that all samples have alike."""
        of_root = self.tolerance**2 * (1 + np.square(self.spread) @ np.square(self.basis))
        usual = np.maximum(self.mean**2 + background, 1e-3)
        weights = usual / (of_root * (4 * self.mean**2 + 2 * of_root) + (0.2 * usual) ** 2)
        return weights @ light / (weights @ usual)

    def undo(self, root, shift, gain, background, width, scaled=True):
        """The corrected root, and the bins that were shifted off the detector."""
        bins = np.arange(len(root))
        source = bins + shift / np.gradient(self.wavelength)
        within = np.clip(source, 0, bins[-1])[:, None]
        taps = np.floor(within).astype(int) + np.arange(-2, 4)
        weights = np.sinc(within - taps) * np.sinc((within - taps) / 3)
        moved = (weights * root[np.clip(taps, 0, bins[-1])]).sum(axis=1) / weights.sum(axis=1)
        at_end = (np.minimum(bins, source) < 1) | (np.maximum(bins, source) > bins[-2])
        light = np.maximum(moved - width * curvature(moved), 0) ** 2 * np.exp(-gain)
        corrected = np.sqrt(np.maximum(light - self.brightness(light, background) * background, 0))
        gained = ((self.mean**2 + background) * np.exp(gain)).sum() / np.square(self.mean).sum()
        if scaled:
            corrected *= np.linalg.norm(root) / np.linalg.norm(corrected) / np.sqrt(gained)
        return corrected, at_end & (abs(source - bins) > 0.05)

    def expected(self, root, missing):
        """The likeliest spectrum of the reference, given the bins that are not missing."""
        known = self.basis[:, ~missing]
        precision = known @ known.T + np.diag(10 / self.spread**2)
        scores = np.linalg.solve(precision, known @ ((root - self.mean) / self.tolerance)[~missing])
        return self.mean + self.tolerance * (scores @ self.basis)

    def fit(self, binned, shift):
        """Shift, gain, background, width and dark, by Gauss-Newton from a rough `shift` in nm."""
        nm = self.wavelength
        shapes = legvander(np.interp(nm, nm[[0, -1]], (-1, 1)), 5).T
        falling = 1 / np.arange(1, 7) ** 2
        priors = [
            8 * np.median(np.diff(nm)) * falling[:3],
            2.4 * falling,
            0.12 * falling,
            [0.2],
            [0.1 * binned.mean()],
        ]
        terms = np.array([size * shapes[k] for sizes in priors for k, size in enumerate(sizes)])
        field = np.repeat(np.arange(5), [len(sizes) for sizes in priors])
        terms[field == 2] *= self.floor
        loadings = self.spread[:, None] * self.basis * self.tolerance
        unknown = np.zeros(len(terms) + len(loadings))
        unknown[0] = shift / priors[0][0]
        for _ in range(20):
            drift = [(unknown[: len(terms)] * (field == f)) @ terms for f in range(5)]
            (corrected, lost), (lighter, _) = (
                self.undo(mean_root(binned - dark), *drift[:4], scaled=False)
                for dark in (drift[4], drift[4] - 1)
            )
            rocks = self.mean + unknown[len(terms) :] @ loadings
            residual = (corrected - rocks) / self.tolerance
            usual = max(np.median(abs(residual)), np.sqrt(0.25 * self.sample_misfit))
            weight = ~lost / (3.3 * np.hypot(usual, residual / 4.5)) ** 2
            whole = np.sqrt(rocks**2 + drift[2])
            slopes = [-np.gradient(whole, nm), whole / 2, 1 / (2 * whole), curvature(whole)]
            slopes = [*(each * whole / rocks for each in slopes), lighter - corrected]
            jacobian = np.vstack([terms * np.array(slopes)[field], loadings]) / self.tolerance
            normal = (jacobian * weight) @ jacobian.T + np.eye(len(unknown))
            unknown += np.linalg.solve(normal, jacobian @ (weight * residual) - unknown)
        return drift


def mean_root(binned):
    return np.average(root_of(binned), axis=0, weights=np.maximum(binned, 0).mean(axis=1))


def curvature(values):
    return np.pad(np.diff(values, 2), 1)
