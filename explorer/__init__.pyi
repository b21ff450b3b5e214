from .notebook import explore as explore
from .plotting import plot_beliefs as plot_beliefs
from .plotting import plot_claim as plot_claim
from .plotting import plot_density as plot_density
from .plotting import plot_effect as plot_effect
