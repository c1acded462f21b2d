from . import datasets as datasets
from .data.files import read_data as read_data
from .data.frames import model_matrix as model_matrix
from .errors import MassLikeError as MassLikeError
from .errors import MassLikeWarning as MassLikeWarning
from .interop.sample import r_sample as r_sample
from .models.fit import Fit as Fit
from .models.lda import lda as lda
from .models.qda import qda as qda

__version__: str
