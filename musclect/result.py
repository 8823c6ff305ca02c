"""The result of either job: labels, and the measurements worked out from them. It needs no torch and writes no file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from musclect.anatomy.groups import GROUPS, SIDES, Group
from musclect.anatomy.tissues import MUSCLE, TISSUES, VAT, Tissue
from musclect.errors import RefusedInput
from musclect.flags import Flag
from musclect.level.spine import Spine
from musclect.level.trunk import trunks_along
from musclect.measure import facts, structures
from musclect.measure.amounts import measure_amounts
from musclect.measure.cutoffs import CUT_OFFS, CutOff
from musclect.measure.edits import check_groups, check_tissues, edit_slice
from musclect.measure.findings import Finding, assess, for_adults_only
from musclect.measure.limbs import Trunk
from musclect.measure.measurement import Measurement
from musclect.measure.noise import Noise, smoothed
from musclect.measure.patient import Patient
from musclect.measure.profiles import LabelMaps, Profiles
from musclect.measure.quality import contrast_flags, image_flags, noise_flags
from musclect.measure.region import Region, Site
from musclect.measure.withholding import has_childs_trunk
from musclect.scan.ct import CT
from musclect.version import VERSION

FORMAT_VERSION = 1  # of measurements.json
SPECK_CM2 = 0.5


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    """What was segmented in a scan, and what follows from it.

    Attributes:
        labels: The tissue of each voxel of the canonical slices `slab`.
        region: The site or the span that is measured.
        tissues: Those that the model gives, with the HU ranges that were applied.
        flags: Those that the analysis raised; `all_flags` adds those of the scan and the labels.
        groups: Like `labels`, the muscle group of each voxel of muscle and IMAT; None if the model has no groups.
        unvalidated_groups: The keys of the groups whose accuracy has not been shown.
        spine: The scan's vertebrae, and how the patient lies.
        unsure_share: For each slice, how much of its muscle the network could not decide.
        added: Like `labels`, the mask of each segment that the user added, by its name.
        own_cut_offs: The user's own, which are applied beside the published ones.
        counted: Profiles that spare a new count for as long as the arrays above are the same ones.
    """

    ct: CT
    labels: np.ndarray
    region: Region
    model_version: str
    tissues: tuple[Tissue, ...] = TISSUES
    flags: tuple[Flag, ...] = ()
    edited: bool = False
    patient: Patient = field(default_factory=Patient)
    noise: Noise = field(default_factory=Noise)
    groups: np.ndarray | None = None
    unvalidated_groups: tuple[str, ...] = ()
    spine: Spine = field(default_factory=Spine)
    unsure_share: np.ndarray | None = None
    added: Mapping[str, np.ndarray] = field(default_factory=dict)
    own_cut_offs: tuple[CutOff, ...] = ()
    counted: Profiles | None = None

    @property
    def slab(self) -> slice:
        """The canonical slices that have labels."""
        return self.region.slab(self.ct)

    @property
    def hu(self) -> np.ndarray:
        """The scan's slices `slab`."""
        return self.ct.slices(self.slab)

    @property
    def sides_known(self) -> bool:
        """A header that had to be overruled no longer says which side is the patient's left."""
        return not self.spine.pose.turns and not self.spine.pose.head_down

    @cached_property
    def profiles(self) -> Profiles:
        """Each structure's area and attenuation, slice by slice."""
        added = {structures.added_structure(name).key: mask for name, mask in self.added.items()}
        maps = LabelMaps(self.labels, self.groups, added, isinstance(self.region, Site), self.noise, self._trunks())
        if self.counted and self.counted.maps.same_arrays(maps):
            return self.counted.recounted(maps, (), self.hu)
        return Profiles.count(maps, self.hu, self.ct.pixel_mm)

    @cached_property
    def amounts(self) -> list[Measurement]:
        """What is measured directly: areas or volumes, masses and attenuations."""
        return measure_amounts(self._structures(), self.profiles, self.region, self.ct)

    @cached_property
    def measures(self) -> dict[str, Measurement]:
        """Every measurement and every fact about the region, the patient, the scan and the method, by its key."""
        indices, _ = self._assessment
        before = [*facts.region_facts(self.region, self.ct), *self.amounts, *indices]
        return {measurement.key: measurement for measurement in (*before, *self._facts)}

    @property
    def findings(self) -> list[Finding]:
        """The comparison with each cut-off of the site's level, or of L3 if that level is unknown."""
        _, findings = self._assessment
        level = self.region.levels[0] if self.region.levels else "L3"
        return [finding for finding in findings if finding.cut_off.level == level]

    @property
    def listed_groups(self) -> list[Group]:
        """The muscle groups that people are shown. A speck of another is still counted in the measurements."""
        if self.groups is None:
            return []
        measured = self.region.weights(self.ct) > 0
        return [
            group
            for group in GROUPS
            if max(self.profiles[group.on(side).key].area_cm2[measured].max() for side in SIDES) >= SPECK_CM2
        ]

    @cached_property
    def all_flags(self) -> list[Flag]:
        """Every reason to look at the result before using it."""
        measured = self.region.weights(self.ct) > 0
        confirmed = isinstance(self.region, Site) and not self.region.in_doubt
        return [
            *self.ct.flags,
            *self.flags,
            *(self.spine.count_flags(*self.region.levels) if self.region.levels and not confirmed else ()),
            *image_flags(self.profiles, self.tissues, self.slab.start, measured),
            *noise_flags(self.noise),
            *contrast_flags(self.ct.info),
        ]

    @cached_property
    def measurements(self) -> dict[str, Any]:
        """All of the above as `measurements.json` holds it: flat, with units in the names, and None if unknown."""
        _, findings = self._assessment
        return {
            **{key: measurement.value for key, measurement in self.measures.items()},
            **{finding.cut_off.key: finding.met for finding in findings},
            "warnings": [flag.text for flag in self.all_flags],
            "flags": [flag.code for flag in self.all_flags],
            "format_version": FORMAT_VERSION,
        }

    def area_table(self) -> dict[str, np.ndarray]:
        """Columns with a row for each slice that has labels, from the feet."""
        return {
            "slice_index": self.ct.grid.stored_indices(np.arange(self.slab.start, self.slab.stop)),
            "position_mm": self.ct.positions_mm[self.slab],
            **{f"{tissue.key}_area_cm2": self.profiles[tissue.key].area_cm2 for tissue in self.tissues},
            "muscle_mean_hu": self.profiles[MUSCLE.key].mean_hu,
        }

    def stored_labels(self) -> np.ndarray:
        """The labels on the input's own grid."""
        return self.ct.grid.to_input(self.labels, self.slab.start)

    def judged_hu(self, index: int) -> np.ndarray:
        """Slice `index` of `hu` as the HU ranges see it, which is smoothed if the scan is noisy."""
        canonical_slice = self.slab.start + index
        return smoothed(self.ct.slices(slice(canonical_slice, canonical_slice + 1))[0], self.noise.blur_px)

    def with_edits(self, labels: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """The result after a correction. A voxel that is painted outside its HU range keeps the tissue that it had.

        Args:
            labels: An edited copy of `labels`.
            groups: An edited copy of `groups`. Without it, muscle that was added joins the nearest group.
        """
        if labels.shape != self.labels.shape or self._lie_as_stored(labels):
            raise RefusedInput(
                "These labels are in another order; give an edited copy of result.labels to with_edits, "
                "or one of result.stored_labels() to with_stored_edits."
            )
        new_labels = check_tissues(labels)
        groups = self.groups if groups is None else groups
        new_groups = None if groups is None else check_groups(groups, labels.shape)
        for index, before in enumerate(self.labels):
            slice_groups = None if new_groups is None else new_groups[index]
            edit_slice(new_labels[index], slice_groups, before, self.judged_hu(index), self.tissues)
        return replace(self, labels=new_labels, groups=new_groups, edited=True)

    def with_stored_edits(self, labels: np.ndarray) -> Self:
        """The same as `with_edits`, for an edited copy of `stored_labels()`."""
        return self.with_edits(self.ct.grid.from_input(labels)[self.slab])

    def recounted(self, changed: Iterable[int] = ()) -> Self:
        """The result with its profiles kept, after the slices `changed` of its arrays were edited in place."""
        return replace(self, counted=self.profiles.recounted(self.profiles.maps, changed, self.hu))

    def _trunks(self) -> dict[int, tuple[int, Trunk]]:
        """Between two levels the arms do not count. They keep their labels, so that the ends of the span can move."""
        if isinstance(self.region, Site) or self.region.between is None or len(self.tissues) == 1:
            return {}
        return trunks_along(self.spine, self.ct.positions_mm, np.flatnonzero(self.region.weights(self.ct)))

    def _structures(self) -> list[structures.Structure]:
        given = {tissue.key for tissue in self.tissues}
        found = [structures.tissue_structure(tissue, tissue.key in given) for tissue in TISSUES]
        if isinstance(self.region, Site):
            found += structures.ATTENUATION_CLASSES
        if self.groups is not None:
            found += [each for group in GROUPS for each in structures.group_structures(group, self.sides_known)]
            if isinstance(self.region, Site):
                found.append(structures.protocol_structure(self.region.level))
        return found + [structures.added_structure(name) for name in self.added]

    @cached_property
    def _facts(self) -> list[Measurement]:
        vat = next((tissue for tissue in self.tissues if tissue.key == VAT.key), None)
        unvalidated = [group.key for group in self.listed_groups if group.key in self.unvalidated_groups]
        method = {
            "noise_hu": self.noise.hu,
            "vat_range_hu": "{} to {}".format(*vat.hu_range) if vat else None,
            "unvalidated_groups": ", ".join(unvalidated) or None,
            "edited": self.edited,
            "model_version": self.model_version,
            "product_version": VERSION,
        }
        return [
            *facts.patient_facts(self.patient, self.region),
            *facts.scan_facts(self.ct, self.region),
            *(Measurement(quantity, self.region, method[quantity.key]) for quantity in facts.OF_METHOD),
        ]

    @cached_property
    def _assessment(self) -> tuple[list[Measurement], list[Finding]]:
        if not isinstance(self.region, Site):
            return [], []
        known = {measurement.key: measurement for measurement in (*self.amounts, *self._facts)}
        assessment = assess(known, self.region, self.patient, CUT_OFFS + self.own_cut_offs)
        if self.patient.age_years is None and has_childs_trunk(self.region, self.hu, self.ct.pixel_mm):
            return for_adults_only(*assessment, "the trunk is of a child's size, and the age is unknown")
        return assessment

    def _lie_as_stored(self, labels: np.ndarray) -> bool:
        """A mirrored scan has the same shape in both orders, so only the labels themselves can tell."""

        def changed(candidate: np.ndarray) -> int:
            return int(np.count_nonzero(candidate[:, ::4, ::4] != self.labels[:, ::4, ::4]))

        as_given = changed(labels) if labels.shape == self.ct.grid.shape else 0
        return as_given > 0 and 2 * changed(self.ct.grid.from_input(labels)[self.slab]) < as_given
