"""What the course's text says, and whether it is so.

Each `*_claims` function yields pairs of a quotation and whether it holds. It runs in its notebook's
kernel after the last cell, and its parameters are the notebook's variables.
"""

import inspect

import numpy as np

from dice_widget.analysis.evidence.interval import LEVEL


def near(value, stated, within):
    return np.all(np.abs(np.asarray(value) - stated) <= within)


def after(widget, **traits):
    """The effect that a student sees after using some controls."""
    for name, value in traits.items():
        setattr(widget, name, value)
    return widget.effect


def fall(curves):
    return curves[..., 0] - curves[..., -1]


def width(effect):
    return (effect.upper - effect.lower).mean()


def slope(effect, curve):
    return np.polyfit(effect.grid, curve, 1)[0]


def says(effect, headline):
    return effect.summary().startswith(f"{headline}:")


def pdp_ice_dice_claims(X, w, w_logistic, by_hand):
    view = {"target": "benign"}
    e, overview = w.effect, w.explainer.overview(**view)
    yield "569 breast tumours by six measurements", X.shape == (569, 6)
    yield "from 0 to 1", near(X.min(), 0, 1e-12) and near(X.max(), 1, 1e-12)
    yield "from about 0.76 to about 0.25", near(e.pdp[[0, -1]], [0.76, 0.25], 0.02)
    yield "peaks at a worst radius near 0.33", near(e.grid[e.dice_std.argmax()], 0.33, 0.02)
    yield "the shading marks", any(low < 0.33 < high for low, high in e.unreliable_ranges)
    steepness = -e.dice[:, e.dice_std.argmax()]
    yield "some lines plunge and others hardly move", steepness.min() < steepness.max() / 10
    yield "nearly all of them fall there", e.falls[e.dice_std.argmax()] > 0.9
    yield "names the features involved", len(w.explainer.partners(e.feature, **view)) > 1
    yield "hides about 18%", near(e.missed_share, 0.18, 0.015)
    yield "the purple area", e.support.min() < 0.9
    yield "*Partly reliable* means", says(e, "Partly reliable")
    yield "go the PDP's way", e.against_share < 0.02
    yield "value at a worst radius of 0.3", near(by_hand, np.interp(0.3, e.grid, e.pdp), 0.01)

    bent, straight = w_logistic.effect, after(w_logistic, scale="link")
    yield "hides about 21%", near(bent.missed_share, 0.21, 0.01)
    yield "no less than for the forest", bent.missed_share >= e.missed_share
    yield "the verdict differs", (e.verdict, bent.verdict) == ("partial", "link-only")
    yield "straight and parallel", np.ptp(straight.dice) < 1e-9
    yield "the band closes", width(straight) < 1e-9

    falls, high = fall(e.ice), X["worst concave points"].rank(pct=True) > 0.75
    yield "falls by about 0.5", near(fall(e.pdp), 0.5, 0.03)
    yield "more than 0.75 and others by less than 0.2", falls.max() > 0.75 > 0.2 > falls.min()
    yield "Those with high values", falls[high].mean() < falls[~high].mean() / 1.5
    yield "already takes them for malignant", e.ice[high, 0].mean() < 0.5
    yield "No. A forest counts the votes", after(w, scale="link").missed_share > 0.1
    yield "Worst radius has the largest importance", overview.index[0] == "worst radius"
    yield "explain about 90% of the model", near(w.explainer.additivity(**view), 0.9, 0.02)
    texture = after(w, scale="response", feature="worst texture")
    yield "has the right direction", texture.against_share < 0.05
    yield "hides more than half", texture.missed_share > 0.5
    few, many = np.quantile(fall(texture.ice), [0.9, 0.25]) / fall(texture.pdp)
    yield "some tumours respond strongly and many hardly at all", few > 2 and abs(many) < 0.3


def flat_pdp_claims(X, w, regions):
    e, overview = w.effect, w.explainer.overview()
    yield "2,000 made-up patients", len(X) == 2000
    yield "About half of the curves rise", near((fall(e.ice) < 0).mean(), 0.5, 0.05)
    yield "their average goes nowhere", e.pdp.std() < e.importance / 10
    yield "hides over 95%", e.missed_share > 0.95
    yield "the verdict is *Misleading*", says(e, "Misleading")
    by_colour = w.explainer.effect_by("dose", "marker").values()
    yield "none of those is flat", min(np.ptp(each.pdp) for each in by_colour) > 5
    yield "largest *importance* of all five", (overview.index[0], len(overview)) == ("dose", 5)
    yield "first entry", w.explainer.partners("dose").index[0] == "marker"
    low, high = regions
    above = X.index.isin(high.rows) == (X["marker"] > 0.5)
    yield "when the marker is above 0.5", above.mean() > 0.99
    yield "adds about 1", near(slope(e, high.effect.pdp), 1, 0.15)
    yield "takes away about 1", near(slope(e, low.effect.pdp), -1, 0.15)

    shoes = after(w, feature="shoe size")
    yield "is flat too", shoes.pdp.std() < e.importance / 10
    yield "less than a tenth of that of dose", shoes.importance < e.importance / 10
    yield "the verdict is *Negligible*", says(shoes, "Negligible")
    sorted_well = (X["quick test"] > 0.5) == (fall(e.ice) < 0)
    yield "sorts them nearly as well", sorted_well.mean() > 0.9
    yield "correlation above 0.9", X["quick test"].corr(X["marker"]) > 0.9
    yield "hardly changes a curve", w.explainer.partners("dose").share.get("quick test", 0) < 0.05
    marker = after(w, feature="marker")
    spike = marker.grid[marker.dice_std > marker.dice_std.max() / 5]
    yield "One spike, near 0.5", near(spike, 0.5, 0.06)
    yield "up for a high dose", np.corrcoef(X["dose"], -fall(marker.ice))[0, 1] > 0.9
    yield "explain less than 15% of the model", w.explainer.additivity() < 0.15
    pairs = w.explainer.interactions()
    first, second = pairs.strength.iloc[:2]
    yield "dose and marker interact", {*pairs.index[0]} == {"dose", "marker"}
    yield "over five times as strongly as any other", first > 5 * second
    yield "that is interaction, is above 0.9", pairs.h2.iloc[0] > 0.9


def reading_the_band_claims(w, w_step, w_both, widths):
    e, step = w.effect, w_step.effect
    yield "two standard deviations", near(e.upper - e.pdp, 2 * e.change_std, 1e-12)
    inside = (e.lower <= e.ice) & (e.ice <= e.upper)
    yield "less than a tenth of all ICE points", inside.mean() < 0.1
    yield "that window and 1,000 points", (step.window, len(step.grid)) == ("step", 1000)
    yield "the band has gone", width(step) < width(e) / 10
    shrunk = widths["one step"][1000] / widths["one step"][50]
    yield "From 50 to 1,000 points the one-step band shrinks to about a tenth", 0.08 < shrunk < 0.12
    yield "default window is 5% of the axis", e.window == 0.05
    yield "stays near 0.08", near(widths["5% of the axis"], 0.08, 0.008)
    forest, logistic = w_both.effects.values()
    yield "no band at all in log-odds", width(logistic) < 1e-9 < 0.1 < width(forest)
    is_clipped = np.isclose(np.abs(forest.ice), np.abs(forest.ice).max())
    yield "*clips* it to a fixed value", e.ice.max() == 1 and np.isfinite(forest.ice).all()
    yield "more than a quarter of the predictions", is_clipped.mean() > 0.25
    w_both.scale = "response"
    yield "both have a band", min(map(width, w_both.effects.values())) > 0.05

    wide = after(w, window=0.2)
    yield "from 5% to 20%", wide.window == 4 * e.window
    yield "nearly three times", 2.6 < width(wide) / width(e) < 3.05
    yield "under a third of its height", wide.dice_std.max() < e.dice_std.max() / 3
    yield "Neither control enters it", after(w, sigma=1).summary() == e.summary()
    narrow, usual = after(w, window=0.01, grid_resolution=20), after(w, window=0.05)
    yield (
        "**window** to 1% and **grid points** to 20. Then raise the window to 5%",
        near(narrow.upper, usual.upper, 1e-12),
    )
    steps = np.diff(usual.grid) / np.ptp(usual.grid)
    yield "With 20 points one grid step is already more than 5%", steps.min() > 0.05


def correlated_features_claims(X, plain, quirky, w, tumours, w_three, explain, w_apart, w_together):
    simple, odd = w.effects.values()
    five = X["rooms"] == 5
    yield "area at 40 m²", odd.grid[0] < 40 < odd.grid[-1]
    yield "is under 110 m²", X["area"][five].min() >= 110
    yield "could tell the two apart", plain(X).equals(quirky(X))
    yield "rent *falls* as small flats get larger", (np.diff(odd.pdp[odd.grid < 60]) < 0).all()
    yield "would get cheaper", (quirky(X.assign(area=X["area"] + 1)) > quirky(X)).all()
    yield "more than half, all along the axis", odd.support.max() < 0.5
    yield "climbs by 10 per m²", near([slope(e, e.ale) for e in (simple, odd)], 10, 1e-6)
    yield "coincides with the PDP", near(simple.ale, simple.pdp, 1e-6)
    sizes = tumours[["worst radius", "worst perimeter", "worst area"]]
    yield "correlation above 0.97", sizes.corr().min(axis=None) > 0.97
    yield "falls by less than 0.3", 0 < fall(w_three.effect.pdp) < 0.3
    yield "about three quarters", near(w_three.effect.support.mean(), 0.25, 0.06)

    observed, predicted = w_three.effect.to_frame()[["observed", "predicted"]].dropna().T.values
    yield "falls from all to none", near(observed[[0, -1]], [1, 0], 1e-9)
    yield "predictions for those tumours follow it", near(predicted, observed, 0.1)

    apart, together = w_apart.effect, w_together.effect
    yield "a straight line", np.ptp(apart.dice) < 1e-6
    yield "falling all the way", fall(apart.pdp) > 500
    yield "the verdict for that is *Extrapolated*", says(apart, "Extrapolated")
    yield "the PDP is the U", near(together.pdp, 800 + 0.1 * (together.grid - 50) ** 2, 10)

    yield "verdict is *Reliable*", says(simple, "Reliable")
    yield "the same purple area", np.array_equal(simple.support, odd.support)
    yield "The five-room flats", odd.ice[five, 0].min() > odd.ice[~five, 0].max()
    right = odd.grid >= X["area"][five].min()
    yield "the same as under the plain model", near(odd.ice[:, right], simple.ice[:, right], 1e-9)
    alone = explain(["worst radius", "worst texture"]).effect
    yield "falls by more than 0.9", fall(alone.pdp) > 0.9
    yield "most rows are realistic", alone.support.min() > 0.5
    w.feature = "rooms"
    gaps = np.subtract(*(np.diff(e.ale) for e in w.effects.values()))
    yield "No. The smallest step is a whole room", np.abs(gaps).max() > 10


def your_own_data_claims(model, X_test, y_test, overview, w, by_payment, w_prepaid, w_channel):
    e, importance = w.effect, overview.importance
    guessing = np.mean(y_test == "kept")
    yield "better than always guessing", model.score(X_test, y_test) > guessing + 0.05
    yield "little use of room code", importance[["room code", "arrival"]].max() < e.importance / 10
    yield "Days ahead and prepaid matter most", {*overview.index[:2]} == {"days ahead", "prepaid"}
    partners = w.explainer.partners("days ahead", target="cancelled")
    yield "names *prepaid* as the reason", partners.index[0] == "prepaid"
    prepaid = X_test["prepaid"].to_numpy()
    yield "Booking early raises the predicted risk steeply", fall(by_payment[False].pdp) < -0.5
    yield "only for guests who have not paid", abs(fall(by_payment[True].pdp)) < 0.1
    yield "positions of those rows", w_prepaid.selection == np.flatnonzero(prepaid).tolist()
    channel = w_channel.effect
    yield "a blank is a level", len(channel.grid) == X_test["channel"].nunique() + 1
    yield "Agency bookings have the highest", channel.grid[channel.pdp.argmax()] == "agency"

    price = after(w, feature="price")
    low, high = X_test["price"].quantile([0.1, 0.9])
    yield (
        "the PDP is nearly level",
        np.ptp(price.pdp[(low < price.grid) & (price.grid < high)]) < 0.1,
    )
    jump = price.grid[np.diff(price.pdp).argmax()]
    yield "under 3% of the bookings cost that much", 0 < (X_test["price"] > jump).mean() < 0.03
    yield "more than 0.15 below it", price.pdp.min() - price.missing_pdp > 0.15
    left = after(w_channel, scale="link").missed_share
    yield "drops, but not to zero", 0.01 < left < 0.8 * channel.missed_share
    yield "moves by less than 0.15", np.ptp(e.ice[prepaid].mean(axis=0)) < 0.15
    yield "rises by more than 0.25", fall(e.pdp) < -0.25
    yield "writes a report", b"data:image" in w.save("bookings.html").read_bytes()
    yield "writes the figure", w.save("bookings.pdf").read_bytes().startswith(b"%PDF")


def real_or_noise_claims(X, w_scatter, w, view, table, garden, explain):
    def margin(evidence):
        return np.mean(evidence.upper - evidence.effect.pdp)

    def height(evidence):
        return evidence.effect.dice_std / evidence.noise_floor

    def seen(widget, feature="water"):
        return widget.explainer.evidence(feature, window=view["window"])

    sun, water, number = (seen(w, feature) for feature in ("sun", "water", "bed number"))
    yield "400 garden beds", len(X) == 400
    yield "the bottom pane is nowhere zero", w_scatter.effect.dice_std.min() > 0
    yield "says *Reliable on average*", says(w_scatter.effect, "Reliable on average")
    yield "above it all along the axis", height(water).min() > 1
    yield "about three times the floor's", near(water.ratio, 3, 0.5)
    yield "Only water and fertiliser", {*X.columns[table["interacts"]]} == {"water", "fertiliser"}
    yield "largest for the bed number", table["share hidden"].idxmax() == "bed number"
    yield "a 95% *confidence interval*", LEVEL == 0.95
    yield "spans about 9", near(np.ptp(water.effect.pdp), 9, 0.5)
    yield "reaches about 1 to each side", near(margin(water), 1, 0.3)
    ends = water.effect.grid[[0, -1]]
    yield (
        "flattening an effect",
        -fall(water.effect.pdp) < 0.2 * X["fertiliser"].mean() * np.ptp(ends),
    )

    yield "At about the same height", near(np.median(height(sun)), 1, 0.25)
    yield "more than five times as much", np.ptp(sun.effect.pdp) > 5 * margin(sun)
    level = number.effect.pdp.mean()
    yield "A level line fits inside", ((number.lower < level) & (level < number.upper)).mean() > 0.9
    recurrence, scores = water.partner_recurrence, w.explainer.partners("water").share
    yield "both recur in most refits", min(recurrence["fertiliser"], recurrence["sun"]) > 0.5
    yield "more than three times that of sun", scores["fertiliser"] > 3 * scores["sun"]
    noisy = seen(explain(*garden(noise=12)))
    yield "garden(noise=12)", not noisy.interacts
    yield (
        "*No interaction beyond chance*",
        noisy.summary().startswith("No interaction beyond chance"),
    )
    larger = seen(explain(*garden(beds=1600)))
    yield "garden(beds=1600)", len(larger.effect.rows) == 4 * len(X)
    yield "narrows by more than a quarter", margin(larger) < 0.75 * margin(water)
    yield "keeps its width", width(larger.effect) > 0.9 * width(water.effect)
    narrow = w.explainer.evidence("water", window=0.02)
    yield "**window** to 2%", narrow.effect.window < view["window"]
    yield "sinks to about the height of the floor", near(np.median(height(narrow)), 1, 0.2)
    yield "The finding stays", narrow.sentence == water.sentence


CLAIMS = [
    pdp_ice_dice_claims,
    flat_pdp_claims,
    reading_the_band_claims,
    correlated_features_claims,
    your_own_data_claims,
    real_or_noise_claims,
]


def judge(index, variables):
    claims = CLAIMS[index]
    arguments = [variables[name] for name in inspect.signature(claims).parameters]
    return [(quotation, bool(holds)) for quotation, holds in claims(*arguments)]
