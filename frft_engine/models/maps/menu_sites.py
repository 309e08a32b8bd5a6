"""The sites of odd-one-out answers and picks, whose gaps share items and so are correlated.

Each option's distance has two *ends*, one at each of its items. Two ends at the same item are a
*link*: that item's uncertainty makes their distances covary. A site is a force on each gap, and for
each item its *leverage*, the share of its precision that this answer gave.
"""

from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from frft_engine.common.threads import cached_property
from frft_engine.models.likelihood import RankedProbit, gap_signs
from frft_engine.models.maps.blocks import Blocks
from frft_engine.models.maps.programs import dot, gather, product, total
from frft_engine.models.maps.sites import SITE_STEP, Marginals, Noise, SiteUpdate, cavity_gradient

# Calibrated by benchmarks/richer_simulated.py:
MOST_LEVERAGE = 0.9


class Group(NamedTuple):
    """Adjacent columns of a row whose items have equally many ends, and so share arrays."""

    places: slice
    spans: Any  # (items, ends): the distance that each end belongs to
    signs: Any  # (items, ends): 1 at its first end, and -1 at its second


class Linear(NamedTuple):
    """A chunk of answers, linearised at the items' means."""

    gaps: Array  # (gaps, answers)
    distances: Array  # (spans, answers)
    along: Array  # (spans, answers, dim): the gradient of each, by the position at its first end
    covariances: Blocks  # (width, answers)
    gradients: list[Array]  # per group (items, ends, answers, dim): of a distance, by a position
    shifts: list[Array]  # the same, times the item's covariance
    shared: Array  # (links, answers): the covariance of two distances, through one item
    second_order: Array  # (gaps, gaps, answers): the gaps' second-order covariance


@jax.tree_util.register_static
@dataclass(frozen=True)
class MenuSites:
    """`Sites` for any kind of question, given its `spans` and `picks`."""

    spans: tuple[tuple[int, int], ...]
    picks: int

    @property
    def numbers(self) -> int:
        return len(self.spans) - 1 + len(self._links_of_items)

    def refit(
        self, current: Marginals, items: Array, noise: Noise, site: Array, steps: Array
    ) -> SiteUpdate:
        count, links_of_items = len(self.spans) - 1, self._links_of_items
        linear, likelihood = self._linear(current, items, noise), self._likelihood(noise)
        # An item with k ends gains precision in about √k directions.
        directions = links_of_items.sum(axis=1, keepdims=True) ** 0.25

        def without_itself(values: Array, site: Array) -> Array:
            return values / (1 - site[count:])[links_of_items.argmax(axis=0)]

        def cavity(site: Array) -> tuple[Array, Array]:
            between_gaps = self._between_gaps(without_itself(linear.shared, site))
            moved = (between_gaps * site[:count]).sum(axis=1)  # by this answer's own force
            return linear.gaps - moved, between_gaps + linear.second_order

        def step(_: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
            site, _ = state
            gaps, between_gaps = cavity(site)
            found = likelihood.derivatives(gaps + noise.lean, between_gaps)
            curvature = without_itself(self._by_link(found.curvature), site)
            leverage = product(links_of_items, curvature * linear.shared) / directions
            target = jnp.concatenate([found.force, jnp.clip(leverage, 0, MOST_LEVERAGE)])
            return site + SITE_STEP * (target - site), curvature

        site, curvature = jax.lax.fori_loop(0, steps, step, (site, jnp.zeros_like(linear.shared)))
        gaps, between_gaps = cavity(site)
        force = product(self._gap_signs.T, site[:count])

        def at_the_cavity() -> Array:
            one, other = np.transpose(self.spans)
            moves = self._by_item(current.curved * force, linear.shifts)
            moves = linear.covariances.reflected(moves) / (1 - site[count:, :, None])
            return cavity_gradient(linear.along, linear.distances, moves[one] - moves[other], noise)

        along = jax.lax.cond(current.curved > 0, at_the_cavity, lambda: linear.along)
        return SiteUpdate(
            site,
            self._by_item(force, self._by_end(along)),
            self._precisions(linear, curvature),
            jnp.concatenate([gaps, between_gaps.reshape(count * count, -1)]),
        )

    def predict(self, current: Marginals, items: Array, noise: Noise) -> Array:
        """The variance lost is that for the given answer, and not the mean over all answers."""
        linear = self._linear(current, items, noise)
        between_gaps = self._between_gaps(linear.shared) + linear.second_order
        found = self._likelihood(noise).derivatives(linear.gaps + noise.lean, between_gaps)
        moves = _linked(linear.shifts, linear.shifts)
        lost = product(self._links_of_items, self._by_link(found.curvature) * moves)
        return jnp.concatenate([jnp.exp(found.log_chance)[None], lost])

    def _linear(self, current: Marginals, items: Array, noise: Noise) -> Linear:
        one, other = np.transpose(self.spans)
        means, spread = gather(current.mean, items), current.spread(items, noise)
        offsets = means[one] - means[other]
        weighted = noise.weighted(offsets)
        # Root mean square distances, which stay smooth where two means meet.
        distances = jnp.sqrt(dot(offsets, weighted) + spread[one] + spread[other] + 1e-12)
        along = weighted / distances[..., None]
        covariances = current.covariance.select(lambda rows: gather(rows, items))
        by_group = [covariances.select(itemgetter((group.places, None))) for group in self._groups]
        gradients = list(map(Blocks.reflected, by_group, self._by_end(along)))
        shifts = list(map(Blocks.times, by_group, gradients))
        gaps = product(self._gap_signs, distances)
        second_order = self._second_order(gather(current.size, items), distances)
        shared = _linked(gradients, shifts)
        return Linear(gaps, distances, along, covariances, gradients, shifts, shared, second_order)

    def _second_order(self, size: Array, distances: Array) -> Array:
        (one, other), (place, a, b) = np.transpose(self.spans), self._links
        shared = jnp.where((a == b)[:, None], size[one[a]] + size[other[a]], size[place])
        return self._between_gaps(size[place] * shared / (2 * distances[a] * distances[b]))

    def _by_end(self, vectors: Array) -> list[Array]:
        return [vectors[group.spans] * group.signs[..., None, None] for group in self._groups]

    def _by_item(self, force: Array, by_end: list[Array]) -> Array:
        """Each item's sum of the vectors at its ends, times the force on their distances."""
        pulls = (force[g.spans][..., None] * v for g, v in zip(self._groups, by_end, strict=True))
        return jnp.concatenate([total(list(each.swapaxes(0, 1))) for each in pulls])

    def _precisions(self, linear: Linear, curvature: Array) -> Blocks:
        """The precision that each answer adds to each of its items, from a curvature per link."""
        precisions, start = [], 0
        for gradient in linear.gradients:
            items, ends, *_ = gradient.shape
            own = curvature[start : start + items * ends * ends].reshape(items, ends, ends, -1, 1)
            start += items * ends * ends
            mixed = total([own[:, end] * gradient[:, end, None] for end in range(ends)])
            outer = linear.covariances.outer
            first, *rest = (outer(mixed[:, end], gradient[:, end]) for end in range(ends))
            precisions.append(first.map(lambda *parts: total(parts), *rest))
        return precisions[0].map(lambda *parts: jnp.concatenate(parts), *precisions[1:])

    def _likelihood(self, noise: Noise) -> RankedProbit:
        return RankedProbit(len(self.spans), self.picks, noise.sigma, noise.lapse)

    def _between_gaps(self, by_link: Array) -> Array:
        count = len(self.spans) - 1
        return product(self._links_of_gaps, by_link).reshape(count, count, -1)

    def _by_link(self, between_gaps: Array) -> Array:
        return product(self._links_of_gaps.T, between_gaps.reshape(-1, between_gaps.shape[-1]))

    @property
    def _gap_signs(self) -> Any:
        return gap_signs(len(self.spans), self.picks)

    @cached_property
    def _groups(self) -> list[Group]:
        ends = [np.argwhere(np.equal(self.spans, place)) for place in np.unique(self.spans)]
        groups, start = [], 0
        for _, alike in groupby(ends, key=len):
            spans, sides = np.array(list(alike)).transpose(2, 0, 1)
            groups.append(Group(slice(start, start + len(spans)), spans, 1 - 2 * sides.astype("f")))
            start += len(spans)
        return groups

    @cached_property
    def _links(self) -> Any:
        """(3, links): the place of each one's item, and its two distances."""
        by_place = (spans for group in self._groups for spans in group.spans)
        return np.transpose(
            [(at, a, b) for at, own in enumerate(by_place) for a in own for b in own]
        )

    @cached_property
    def _links_of_items(self) -> Any:
        return np.eye(self._links[0].max() + 1, dtype="f")[:, self._links[0]]

    @cached_property
    def _links_of_gaps(self) -> Any:
        _, one, other = self._links
        return (self._gap_signs[:, None, one] * self._gap_signs[:, other]).reshape(-1, len(one))


def _linked(ones: list[Array], others: list[Array]) -> Array:
    """Per link, the dot product of the vectors at its two ends."""
    products = [dot(a[:, :, None], b[:, None]) for a, b in zip(ones, others, strict=True)]
    return jnp.concatenate([each.reshape(-1, each.shape[-1]) for each in products])
