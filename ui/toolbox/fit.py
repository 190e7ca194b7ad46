"""`fithorizontal`, `fitspatial` and `fitheight`."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingFeedback, QgsProcessingParameterNumber

from ...core import catalogue
from ..layers.points.point_choices import tips
from ..translation import tr
from .base import Parameters, choice, progress_of
from .fit_inputs import PointsAlgorithm
from .fit_outputs import add_outputs, write_outputs
from .settings import add_setting, given_settings


class FitAlgorithm(PointsAlgorithm):
    def name(self) -> str:
        return f"fit{self.job}"

    def tags(self) -> list[str]:
        return tr("datum,transformation,common,control,points,calibration,helmert,geoid").split(",")

    def introduction(self) -> str:
        raise NotImplementedError

    def shortHelpString(self) -> str:
        methods = (f"{m.id}: {tr(m.help)}" for m in catalogue.methods_for(self.job))
        results = tr(
            "Blunders are left out and named. The log gives the error to expect at a new point, "
            "found by cross-validation. The model file moves layers and exports to PROJ and grids."
        )
        return "\n".join([self.introduction(), results, tr("Methods"), *methods])

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_points()
        share = QgsProcessingParameterNumber(
            "CHECK_SHARE",
            tr("Share of random check points"),
            QgsProcessingParameterNumber.Type.Double,
            0.0,
            minValue=0,
            maxValue=0.99,
        )
        self.add(share, tips()["check_share"], advanced=True)
        methods = [method.id for method in catalogue.methods_for(self.job)]
        self.add(choice("METHOD", tr("Method"), methods, "auto"), tr(catalogue.AUTO.help))
        users_of = self._users()
        for setting in catalogue.all_settings(self.job).values():
            users = users_of.get(setting.id, [])
            used_by = ", ".join(users) if len(users) <= 4 else ""
            add_setting(self, setting, setting.id != "geoid", used_by)
        add_outputs(self)

    def execute(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        from ...core import fit

        progress, known = progress_of(feedback), catalogue.all_settings(self.job)
        method = self.parameterAsString(parameters, "METHOD", context)
        settings = given_settings(self, known.values(), parameters, context)
        share = self.parameterAsDouble(parameters, "CHECK_SHARE", context)
        seed = catalogue.SEED.checked(settings.get("seed"))
        points = self.read_points(parameters, context, progress.between(0, 0.05), share, seed)
        feedback.pushInfo(tr("Common points: {:,}.").format(len(points)))
        result = fit(points, method, progress=progress.between(0.05, 0.9), **settings)
        fitted = {method, settings.get("height_method"), settings.get("trend")}
        for name in settings if "auto" not in fitted else ():
            if (users := self._users().get(name)) and fitted.isdisjoint(users):
                text = tr("{} had no effect: it is a setting of {}.")
                feedback.pushWarning(text.format(name.upper(), ", ".join(users)))
        return write_outputs(self, result, parameters, context, feedback)

    def _users(self) -> dict[str, list[str]]:
        """The methods that have each setting. Settings of the whole job are not listed."""
        users: dict[str, list[str]] = {}
        for method in catalogue.methods_for(self.job):
            for setting in catalogue.method_settings(self.job, method.id):
                users.setdefault(setting.id, []).append(method.id)
        return users


class FitHorizontal(FitAlgorithm):
    job = "horizontal"

    def displayName(self) -> str:
        return tr("Fit a horizontal transformation")

    def introduction(self) -> str:
        return tr(
            "Finds the transformation of x and y from points known in two systems, each projected, "
            "geographic or a local grid. Give two point layers and the fields that name their "
            "points, or one layer with the target's x and y in fields, or one layer of link lines."
        )


class FitSpatial(FitAlgorithm):
    job = "spatial"

    def displayName(self) -> str:
        return tr("Fit a spatial transformation")

    def introduction(self) -> str:
        return tr(
            "Finds the transformation of x, y and z from points known in two systems, each "
            "geocentric, or geographic or projected with a height. Heights come from Z or from "
            "fields. Where the target is a grid, positions and heights are fitted apart, as in a "
            "site calibration."
        )


class FitHeight(FitAlgorithm):
    job = "height"

    def displayName(self) -> str:
        return tr("Fit a height transformation")

    def introduction(self) -> str:
        return tr(
            "Finds the surface between two height systems, such as ellipsoidal and normal heights, "
            "from points that have both. With a base geoid grid, only what it leaves is fitted."
        )
