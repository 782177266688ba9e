"""Public corpora, which are downloaded and prepared on first use.

Each has one module, with its `CARD`, a `download(folder)` that fetches the raw corpus, and a
`prepare(source, folder)` that writes each recording, from that or from the user's own copy, and
yields its row of the manifest. Every command imports these modules, so slow imports, and
breathbench's readers and writers, load only inside functions.
"""

import breathbench
from breathbench_datasets.public import after_cardio, meetings_dev, phone_dev, respiro, respiro_dev
from breathbench_datasets.public.preparing import as_corpus


@breathbench.hookimpl
def breathbench_datasets() -> list[breathbench.Corpus]:
    return [as_corpus(m) for m in (phone_dev, respiro_dev, meetings_dev, respiro, after_cardio)]
