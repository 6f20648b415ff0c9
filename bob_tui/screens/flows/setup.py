"""From nothing to a profile that has answered. Each step returns the next; Escape goes back."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from bob_tui.core import queries
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.forms import Draft, Offer, Trial
from bob_tui.screens.dialog import Back, Dialog, Done
from bob_tui.screens.flows.keys import KEY_PLACEHOLDER, keep_key
from bob_tui.widgets.question import Option, Question

Step = Callable[[], Awaitable[Any]]

_SIGN_INS = (
    Option("API key", "", "from the portal"),
    Option("Entra ID", "default", "this machine's sign-in: az login or a managed identity"),
    Option("Entra ID, device code", "deviceCode", "sign in with a browser on another device"),
)
_CALLS = {"native": "called a tool", "text": "called a tool that the prompt described"}
_TOKENS = re.compile(r"(\d{1,9})([km]?)")
_FACTORS = {"": 1, "k": 1000, "m": 1_000_000}


class WantsEmbedded:
    """The app's result when `bob local` should take the terminal for a while."""


async def set_up(dialog: Dialog) -> None:
    await _SetUp(dialog).run()


def report_trial(dialog: Dialog, trial: Trial) -> None:
    answered = f"The model answered in {trial.seconds:.1f} s over {trial.protocol}"
    if trial.tool_calls in _CALLS:
        dialog.remark("good", f"{answered}, and {_CALLS[trial.tool_calls]}.")
    else:
        advice = "Try another model, or turn supportsToolCalling off in /settings."
        dialog.remark("warning", f"{answered}, but did not call the tool it was told to. {advice}")


def _offer_url(typed: str) -> list[Option[Offer]]:
    offer = Offer(typed, "as a URL", "preset", Draft(endpoint=typed))
    return [Option(typed, offer, offer.detail)] if re.search(r"\w[.:]\S", typed) else []


class _SetUp:
    def __init__(self, dialog: Dialog) -> None:
        self._dialog = dialog
        self._draft = Draft()
        self._offered = Draft()
        self._offers: tuple[Offer, ...] = ()
        self._picked = self._typed_url = ""
        self._trial: Trial | None = None
        self._failure = BobError()

    async def run(self) -> None:
        dialog = self._dialog
        self._offers = await dialog.wait("Looking for local servers and keys", queries.FindOffers())
        step: Step | None = self._choose_offer
        trail: list[tuple[Step, Draft]] = []
        while step:
            here, answers = (step, self._draft), dialog.answers
            try:
                step = await step()
                trail += [here] * (dialog.answers > answers)
            except Back:
                if not trail:
                    raise
                step, self._draft = trail.pop()
            except BobError as error:
                dialog.remark("error", str(error))
                step, self._draft = here if dialog.answers > answers or not trail else trail.pop()

    async def _choose_offer(self) -> Step:
        options = [Option(o.label, o, o.detail) for o in self._offers]
        text = "Where does your model run? You can add more later with /model."
        question = Question(
            "Set up a model",
            text,
            placeholder="Type to search, or paste a URL",
            options=options,
            start=self._picked,
            from_typed=_offer_url,
        )
        offer: Offer = (await self._dialog.browse(question))[0]
        self._picked, self._offered, self._typed_url = offer.label, offer.draft, ""
        if offer.kind == "embedded":
            self._leave_for_embedded()
        if offer.kind == "address":
            return self._ask_address
        try:
            await self._complete(offer.draft)
        except UsageError as error:  # a mistyped URL, which stays to be corrected
            self._dialog.remark("error", str(error))
            return self._ask_address
        return self._sign_in

    def _leave_for_embedded(self) -> None:
        status = self._dialog.status()
        if status.busy or (status.title and not status.is_saved):
            raise UsageError("Run bob local in another terminal, then choose it with /model.")
        self._dialog.app.exit(WantsEmbedded())
        raise Done

    async def _ask_address(self) -> Step:
        offered = self._offered
        example = "https://NAME.openai.azure.com/" if offered.is_azure else "http://host:8000/v1"
        text = "Paste the URL as the portal or the server shows it; BOB works out the rest."
        url = self._typed_url or offered.endpoint
        url = self._typed_url = await self._dialog.ask("Address", text, url, placeholder=example)
        # A key that was found belongs to the address that it was found with.
        variable = offered.api_key_env if offered.endpoint in ("", url) else ""
        await self._complete(replace(offered, endpoint=url, api_key_env=variable))
        return self._sign_in

    async def _sign_in(self) -> Step:
        draft = self._draft
        if draft.key or draft.api_key_env or (draft.is_local and not draft.is_azure):
            return self._choose_model
        return self._choose_sign_in if draft.is_azure else self._ask_key

    async def _choose_sign_in(self) -> Step:
        if not (credential := await self._dialog.choose("How do you sign in?", _SIGN_INS)):
            return self._ask_key
        entra = replace(self._draft, auth_method="azureIdentity", azure_credential=credential)
        self._draft = replace(entra, api_key_env="", key="")
        return self._ask_tenant

    async def _ask_tenant(self) -> Step:
        text = "Its ID or domain. Leave it empty unless the resource is in another tenant than you."
        tenant = await self._dialog.ask("Tenant", text, self._draft.azure_tenant)
        self._draft = replace(self._draft, azure_tenant=tenant)
        return self._try if self._draft.model else self._choose_model

    async def _ask_key(self) -> Step:
        title, text = f"API key for {self._draft.name}", "Leave it empty if the server needs none."
        key = await self._dialog.ask(title, text, "", "secret", KEY_PLACEHOLDER)
        keyed = replace(self._draft, key=key, auth_method="apiKey" if key else "none")
        await self._complete(replace(keyed, api_key_env="", azure_credential="default"))
        return self._try if self._draft.model else self._choose_model

    async def _choose_model(self) -> Step:
        dialog, draft = self._dialog, self._draft
        names: tuple[str, ...] = ()
        try:
            if not draft.is_azure:
                names = await dialog.wait("Asking for the models", queries.ListModels(draft))
        except BobError as error:
            if error.remedy == "key":
                dialog.remark("error", str(error))
                return self._ask_key
            dialog.remark("warning", f"The models could not be listed. {error}")
        if names:
            question = Question(
                f"Choose a model of {draft.name}",
                placeholder="Type to search, or a name that is not listed",
                options=[Option(name, name) for name in names],
                start=draft.model,
                from_typed=lambda name: [Option(name, name, "as typed")],
            )
            name = (await dialog.browse(question))[0]
        elif draft.is_azure:
            text = "Azure does not list deployments. The portal shows yours under Deployments."
            name = await dialog.ask("Deployment name", text, draft.model)
        else:
            name = await dialog.ask("Model name", "As the server spells it.", draft.model)
        if not name:
            raise UsageError("The name is empty; type one.")
        self._draft = replace(draft, model=name)
        return self._try

    async def _try(self) -> Step:
        draft, self._trial = self._draft, None
        try:
            self._trial = await self._dialog.wait(f"Trying {draft.model}", queries.TryModel(draft))
        except BobError as error:
            self._failure = error
            return self._recover
        return self._confirm_window

    async def _recover(self) -> Step:
        options: list[Option[Step]] = [
            Option("Try again", self._try),
            Option("Choose another model", self._choose_model),
            Option("Sign in another way", self._choose_sign_in)
            if self._draft.is_azure
            else Option("Enter a key", self._ask_key),
            Option("Change the address", self._ask_address),
            Option("Save it all the same", self._save),
        ]
        start = options[2].label if self._failure.remedy == "key" else ""
        self._dialog.remark("error", str(self._failure))
        self._typed_url = self._draft.endpoint
        return await self._dialog.choose("The test request failed", options, start=start)

    async def _confirm_window(self) -> Step:
        trial = self._trial
        assert trial
        report_trial(self._dialog, trial)
        text = "This is how many tokens the model can hold. Correct it if you know better."
        if not trial.window_is_known:
            text = "The server does not say how many tokens the model holds, so this is a guess."
        typed = await self._dialog.ask("Context window", text, f"{trial.window:,}")
        if not (number := _TOKENS.fullmatch(re.sub(r"[\s_]|[,.'](?=\d{3})", "", typed.lower()))):
            raise UsageError("Write the window as a number, such as 32768 or 128k.")
        # One that was discovered stays out of the file, so that it follows the server.
        if (window := int(number[1]) * _FACTORS[number[2]]) != trial.window:
            await self._complete(replace(self._draft, context_window=window))
        return self._save

    async def _save(self) -> None:
        draft = self._draft
        if draft.key:
            await keep_key(self._dialog, draft.name, draft.key)
        await self._dialog.client.query(queries.AddProfile(replace(draft, key="")))

    async def _complete(self, draft: Draft) -> None:
        self._draft = await self._dialog.client.query(queries.CompleteDraft(draft))
