//! The table of methods: for each, a view of the photograph, a feature and a subspace.

use std::path::Path;

use super::extractor::{Compact, Feature};
use super::settings::{Kernel, Method, Parameters, Settings, Wavelet};
use super::subspace::{Axes, Training};
use crate::Error;
use crate::face::{Absence, Align, Face};
use crate::feature::neural::Network;
use crate::feature::{dct, dual_tree, texture, wavelet};
use crate::job::{Intake, View};
use crate::subspace::{ica, kernel};

/// Where a method's features come from.
pub enum Extraction {
    /// The built-in network.
    Compact(Compact),
    /// The user's network.
    Neural,
    /// The file's own numbers.
    Numbers,
    /// A descriptor of the face grid or of the whole frame.
    Plane(Feature),
}

impl Method {
    /// Whether templates depend on the faces that a model was trained on. If not, training only
    /// measures the threshold, and the templates of any two galleries can be compared.
    pub fn learns_from_gallery(self) -> bool {
        self.threshold_sample().is_none()
    }

    /// For a method that learns nothing, the most faces that its threshold is measured on.
    pub(super) fn threshold_sample(self) -> Option<usize> {
        match self {
            Self::Compact => Some(500),
            // The user's network may be slow.
            Self::Neural => Some(240),
            _ => None,
        }
    }
}

impl Settings {
    /// What the method looks at.
    pub(crate) fn view(&self) -> View {
        match (self.method, self.align) {
            (Method::Coefficients, _) => View::Coefficients,
            (Method::Neural, align) => View::Portrait(align.unwrap_or(Align::Auto)),
            (
                Method::Compact | Method::Local | Method::Eigenfaces | Method::Lda | Method::Ica,
                align,
            ) => View::Thumbnail(align.unwrap_or(Align::Auto)),
            (Method::WaveletPca, _) if self.parameters.wavelet == Some(Wavelet::Codestream) => {
                View::Frame(self.parameters.wavelet_levels().try_into().unwrap_or(u8::MAX))
            }
            (_, Some(Align::Auto)) => View::Thumbnail(Align::Auto),
            (_, _) => View::Frame(0),
        }
    }

    /// Why the method cannot use a face that has been looked for, if it cannot.
    pub(crate) fn fault(&self, face: &Face) -> Option<Absence> {
        face.fault(self.method == Method::Local).filter(|_| self.view().align() == Align::Auto)
    }

    /// Whether the method needs pixels at full resolution, so that in the compressed domain it runs
    /// the whole inverse transform and skips nothing but chroma.
    pub fn synthesises_pixels(&self) -> bool {
        self.view() == View::Frame(0)
    }

    /// How photographs are read.
    pub(crate) fn intake(&self) -> Intake {
        self.view().intake(self.domain)
    }

    /// The features and the subspace, or what is wrong with the settings.
    pub(super) fn recipe(&self) -> Result<(Extraction, Training), Error> {
        let parameters = &self.parameters;
        if self.dims == Some(0) {
            return Err(Error::Settings("--dims must be 1 or more".into()));
        }
        if self.align == Some(Align::Auto) && self.view().align() == Align::None {
            let problem = "a file's own coefficients cannot be aligned; leave out --align auto";
            return Err(Error::Settings(format!("{problem}, or use --method compact")));
        }
        let samples = Feature::Samples(None);
        let dct = |coefficients| Feature::Dct(dct::Options { coefficients });
        let (feature, training) = match self.method {
            Method::Compact => {
                return Ok((Extraction::Compact(Compact::new(self.dims)?), Training::None));
            }
            Method::Neural => {
                Network::check_file(parameters.network()?).map_err(Error::Settings)?;
                return Ok((Extraction::Neural, Training::None));
            }
            Method::Coefficients => return Ok((Extraction::Numbers, Training::Pca(Axes::Share))),
            Method::Local => (Feature::Local, Training::Whitening),
            Method::Eigenfaces => (samples, Training::Pca(Axes::Share)),
            Method::Lda => (samples, Training::Lda),
            Method::Ica => (samples, Training::Ica(ica::MOST_STEPS)),
            Method::Dct => (dct(self.dims.unwrap_or(25)), Training::None),
            Method::DctPca => {
                (dct(parameters.dct_coefficients.unwrap_or(100)), Training::Pca(Axes::Count(25)))
            }
            Method::WaveletPca => (parameters.low_band()?, Training::Pca(Axes::Count(40))),
            Method::DtcwtKpca => {
                let (levels, oriented) = (parameters.levels.unwrap_or(1), parameters.oriented);
                let feature = Feature::DualTree(dual_tree::Options { levels, oriented });
                (feature, Training::KernelPca(parameters.kernel(), Axes::Count(50)))
            }
            Method::Glcm => (parameters.texture(texture::Matrix::Glcm)?, Training::Standardize),
            Method::Gltdm => (parameters.texture(texture::Matrix::Gltdm)?, Training::Standardize),
        };
        Ok((Extraction::Plane(feature), training))
    }
}

impl Parameters {
    /// The first option that is set although none of `methods` has it.
    pub fn unused_by(&self, methods: &[Method]) -> Option<&'static str> {
        use Method::{Coefficients, DctPca, DtcwtKpca, Glcm, Gltdm, Neural, WaveletPca};
        let options: [(_, _, &[Method]); _] = [
            ("--unweighted", self.unweighted, &[Coefficients]),
            ("--preselect", self.preselect.is_some(), &[Coefficients]),
            ("--dct-coefficients", self.dct_coefficients.is_some(), &[DctPca]),
            ("--wavelet", self.wavelet.is_some(), &[WaveletPca, Glcm, Gltdm]),
            ("--levels", self.levels.is_some(), &[WaveletPca, DtcwtKpca]),
            ("--oriented", self.oriented, &[DtcwtKpca]),
            ("--kernel", self.kernel.is_some(), &[DtcwtKpca]),
            ("--degree", self.degree.is_some(), &[DtcwtKpca]),
            ("--kernel-scale", self.kernel_scale.is_some(), &[DtcwtKpca]),
            ("--angle", self.angle.is_some(), &[Glcm, Gltdm]),
            ("--grey-levels", self.grey_levels.is_some(), &[Glcm, Gltdm]),
            ("--network", self.network.is_some(), &[Neural]),
            ("--preset", self.preset.is_some(), &[Neural]),
        ];
        let is_used = |owners: &[Method]| owners.iter().any(|owner| methods.contains(owner));
        options.into_iter().find(|&(_, is_set, owners)| is_set && !is_used(owners)).map(|it| it.0)
    }

    pub(super) fn network(&self) -> Result<&Path, Error> {
        let missing =
            "--method neural needs --network FILE.onnx; scripts/convert-intel-network makes one";
        self.network.as_deref().ok_or_else(|| Error::Settings(missing.into()))
    }

    fn wavelet_levels(&self) -> usize {
        self.levels.unwrap_or(wavelet::Options::default().levels)
    }

    /// The filter bank that was asked for, or `None` for the one choice that stands for `no_bank`.
    fn bank(&self, default: Wavelet, no_bank: Wavelet) -> Result<Option<wavelet::Wavelet>, Error> {
        Ok(Some(match self.wavelet.unwrap_or(default) {
            Wavelet::Haar => wavelet::Wavelet::Haar,
            Wavelet::Db2 => wavelet::Wavelet::Db2,
            Wavelet::Sym4 => wavelet::Wavelet::Sym4,
            Wavelet::Sym8 => wavelet::Wavelet::Sym8,
            Wavelet::Sym12 => wavelet::Wavelet::Sym12,
            choice if choice == no_bank => return Ok(None),
            _ => {
                let uses = "--wavelet codestream is for wavelet-pca, and none for glcm and gltdm";
                return Err(Error::Settings(format!("{uses}; choose another wavelet")));
            }
        }))
    }

    fn low_band(&self) -> Result<Feature, Error> {
        let levels = self.wavelet_levels();
        Ok(match self.bank(Wavelet::Haar, Wavelet::Codestream)? {
            Some(wavelet) => Feature::Wavelet(wavelet::Options { wavelet, levels }),
            None => Feature::Samples(None),
        })
    }

    fn texture(&self, matrix: texture::Matrix) -> Result<Feature, Error> {
        let paper = texture::Options::default();
        Ok(Feature::Texture(texture::Options {
            matrix,
            wavelet: self.bank(Wavelet::Sym12, Wavelet::None)?,
            angle: self.angle.unwrap_or(paper.angle),
            levels: self.grey_levels.unwrap_or(paper.levels),
        }))
    }

    fn kernel(&self) -> kernel::Kernel {
        let scale = self.kernel_scale.unwrap_or(1.0);
        match self.kernel.unwrap_or(Kernel::Polynomial) {
            Kernel::Polynomial => kernel::Kernel::Polynomial { degree: self.degree.unwrap_or(2) },
            Kernel::Gaussian => kernel::Kernel::Gaussian { width: scale },
            Kernel::Sigmoid => kernel::Kernel::Sigmoid { gain: scale },
        }
    }
}
